#import "parts.typ": *

#let title = if facts.patients < 2 { "A one-patient demo of the FrequencyCT replication" } else {
  "Does FrequencyCT hold up? An independent replication"
}
#show: article.with(title)

#include "summary.typ"
#include "method.typ"
#include "protocol.typ"
#include "results.typ"
#include "extension.typ"
#include "discussion.typ"

#{
  set text(size: 8.5pt)
  bibliography("references.bib", style: "ieee", title: "References")
}

#include "supplement.typ"
