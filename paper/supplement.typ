#import "parts.typ": *

#set heading(numbering: "A.1")
#counter(heading).update(0)

= Supplement

#if study.budget == "converged" [#results-table("steps", float: false) <steps>]
#results-table("methods", wide: ("Idea", "Source"), float: false) <methods>
#results-table("comparisons", without: ("Budget", "95% interval"), float: false) <comparisons>
#if facts.starved > 0 [#results-table("starvation", grouped: 1, without: ("Budget",), float: false) <starvation>]
#results-table("quality", grouped: 3, float: false) <quality>
#results-table("removed", without: ("Budget",), float: false)
#results-table("cost", float: false)

#for name in if real { ("figure7",) } else { ("figure7", "figure6") } {
  for page in range(2, pages.at(name) + 1) {
    picture(name, page: page, float: false)[As #ref(if name == "figure7" { <grid> } else { <regions> }), for another case.]
  }
}

#include "related.typ"

#credits

#provenance
