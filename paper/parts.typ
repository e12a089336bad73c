// What the sections share. Whatever is read from the results is set as text, never as markup.

#let study = json("/study.json")
#let facts = json(bytes(sys.inputs.facts))
#let pages = json(bytes(sys.inputs.pages))
#let subject = study.variants.at(study.subject)
#let own = subject.at("settings", default: none)
#let replication = study.subject == "frequencyct"
#let rows = study.variants.values().filter(v => v.kind == "method")
#let real = study.datasets.values().any(data => data.real and data.missing == none)
#let others = rows.filter(v => v.skipped == none and not v.at("weaker", default: false)).len() - 1

#let confirmatory = study.frozen_at != none
#let tested = facts.patients > 1 and facts.psnr != none
#let rivals = facts.rivals.values()
// The paper's baselines: the rows that decide its claims, and the rows on images.
#let baselines = rivals.filter(r => r.role == "baseline" and not r.weaker)
#let on-images = rivals.filter(r => r.role == "baseline" and r.domain == "image")
#let both-domains = baselines.len() > 0 and rivals.any(r => r.weaker == true)

#let listed(items) = items.join(", ", last: " and ")
#let spelt(n) = "none one two three four five six seven eight nine".split().at(n, default: str(n))
#let counted(n, noun) = [#if n == 0 [no] else { spelt(n) } #noun#if n != 1 [s]]
#let fixed(x) = {
  let hundredths = int(calc.round(100 * calc.abs(x)))
  str(calc.quo(hundredths, 100)) + "." + str(100 + calc.rem(hundredths, 100)).slice(1)
}
#let thousands(x) = str(int(x)).clusters().rev().chunks(3).map(array.join).join(",").rev()
#let signed(x) = if x < 0 { "−" } else { "+" } + fixed(x)
#let decibels(x) = [#fixed(x)~dB]
#let percent(x) = [#calc.round(100 * x, digits: 2)%]
#let ahead(lead) = [#decibels(lead) #if lead < 0 [behind] else [ahead of]]
#let interval(found) = if found.interval != none [ (adjusted interval #box(found.interval.replace("-", "−")))]
#let span(found) = {
  let (least, most) = (calc.min, calc.max).map(end => end(..found.map(r => calc.abs(r.lead))))
  if least == most { decibels(most) } else [#fixed(least) to #decibels(most)]
}
#let claim(name) = facts.claims.find(c => c.claim == name)

// What the rule makes of FrequencyCT's leads over these rivals, as the rest of a sentence about it.
#let outcomes(found, named: true) = {
  let verbs = (better: [leads], equivalent: [is equivalent to], undecided: [cannot be told from], worse: [trails])
  let groups = verbs.pairs().map(((side, verb)) => (side, verb, found.filter(r => r.outcome == side)))
  let clauses = groups.filter(group => group.last().len() > 0).map(((side, verb, group)) => {
    let who = if group.len() == found.len() and found.len() > 2 [all #spelt(found.len())] else if named {
      listed(group.map(r => r.name))
    } else { spelt(group.len()) }
    [#verb #who#if side in ("better", "worse") { if named [ by #span(group)] else [ (by #span(group))] }]
  })
  if named { clauses.join("; it ", last: "; and it ") } else { clauses.join(", ", last: ", and ") }
}

#let article(title, body) = [
  #set document(title: title, date: none)
  #set page(paper: "a4", margin: (x: 17.5mm, y: 20mm), numbering: "1")
  #set text(size: 10pt)
  #set par(justify: true)
  #set heading(numbering: "1.1")
  #set figure(gap: 0.6em)
  #show figure.where(kind: table): set figure.caption(position: top)
  #show figure.where(kind: table): set block(breakable: true)
  #show figure.caption: it => block(sticky: it.position == top, align(left, text(size: 8.5pt, it)))
  #show heading.where(level: 1): set text(size: 12pt)
  #show heading.where(level: 2): set text(size: 10pt)

  #align(center)[
    #text(size: 17pt, weight: "bold", title)

    #if replication [The frequencyct project ·] study “#study.study” · #study.budget budget · code
    #study.environment.code_version
  ]

  #body
]

#let credits = block(breakable: false)[*Data credits.* #for (name, data) in study.datasets [
  _#name:_ #data.credits.map(c => [#c.collection (#c.licence\; #c.citation)]).join(", ").]]

#let provenance = [*Provenance.* Seed #study.seed\;
  #study.environment.pairs().map(((name, version)) => [#name #version]).join(", ").]

#let picture(name, caption, page: 1, float: true) = figure(
  image("/figures/" + name + ".pdf", width: 100%, page: page),
  caption: caption,
  placement: if float { top },
)

// The first `grouped` columns become headings, and those in `without` are left out.
#let results-table(name, data: none, grouped: 0, without: (), wide: (), float: true) = {
  let data = if data == none { json("/tables/" + name + ".json") } else { data }
  let kept = range(grouped, data.header.len()).filter(i => (
    data.header.at(i) not in without and data.rows.any(row => row.at(i) != "")
  ))
  let numeric(i) = data.rows.all(row => row.at(i).match(regex("^([-+<>\[]?\d|$|skipped|not run)")) != none)
  let cells = ()
  let heading = ()
  let apart = false
  for (place, row) in data.rows.enumerate() {
    if row.slice(0, grouped) != heading {
      heading = row.slice(0, grouped)
      let parts = data.header.zip(heading).map(((key, value)) => key + ": " + value)
      cells.push(table.header(level: 2, table.cell(colspan: kept.len(), align: left, fill: luma(240), parts.join("; "))))
    }
    if not apart and row.first().contains("(supervised)") {
      apart = true
      cells.push(table.hline(stroke: 0.4pt))
    }
    let bold(i) = (place, data.header.at(i)) in data.best
    cells += kept.map(i => text(
      weight: if bold(i) { "bold" } else { "regular" },
      row.at(i).replace(regex("(^|[\[ ])-(\d)"), m => m.captures.join("−")).replace(" ± ", "\u{a0}±\u{a0}"),
    ))
  }
  figure(kind: table, caption: data.caption, placement: if float { top }, block(breakable: data.rows.len() > 12, {
    set text(size: 8pt, number-type: "lining", number-width: "tabular")
    set par(justify: false, leading: 0.45em)
    table(
      columns: kept.map(i => if data.header.at(i) in wide { 1fr } else { auto }),
      align: kept.map(i => if numeric(i) { right } else { left }),
      stroke: none,
      inset: (x: 4.5pt, y: 2.4pt),
      table.hline(stroke: 0.7pt),
      table.header(..kept.map(i => strong(data.header.at(i))), table.hline(stroke: 0.4pt)),
      ..cells,
      table.hline(stroke: 0.7pt),
    )
  }))
}

#let filled(name) = json("/tables/" + name + ".json").rows.len() > 0

// Who is ahead of FrequencyCT, level with it or behind it, where there are too few cases for tests.
#let standing(leads) = {
  let others = leads.pairs().filter(((name, _)) => name != "frequencyct").map(pair => pair.last())
  others = others.filter(m => m.role != "extension")
  let ahead = others.filter(m => m.lead > facts.rule.margin)
  let level = others.filter(m => calc.abs(m.lead) <= facts.rule.margin)
  let behind = others.len() - ahead.len() - level.len()
  [FrequencyCT leads #counted(behind, "method") by more than #facts.rule.margin dB, is within that of
    #spelt(level.len()), and trails #spelt(ahead.len())#if ahead.len() > 0 [, the best of which is #ahead.first().label,
      by #decibels(ahead.first().lead)]]
}

// What these settings change in FrequencyCT's mean PSNR, or none if the study has no such ablation.
#let change(..settings) = {
  let found = facts.ablations.values().find(ablation => ablation.changes == settings.named())
  if found != none { found.lead }
}

#let effect(subject, ..settings) = {
  let lead = change(..settings)
  if lead != none [#subject #if lead < 0 [costs] else [gains] #if calc.abs(lead) <= facts.rule.margin [only] #decibels(lead).]
}

// The other data sets whose references have no noise, each with the baselines' leads over FrequencyCT.
#let phantom-kinds = (
  phantom: n => counted(n, "analytic phantom"),
  xcist: n => [#counted(n, "scan") from an independent simulator],
)
#let noise-free = for (name, leads) in facts.at("elsewhere", default: (:)) {
  let data = study.datasets.at(name)
  if data.source in phantom-kinds {
    let kind = phantom-kinds.at(data.source)(data.patients.test.len())
    ((name: name, kind: kind, baselines: leads.values().filter(m => m.role == "baseline")),)
  }
} + ()

// How many of the paper's baselines are clearly ahead of FrequencyCT on each set without noise in its references.
#let trailing = noise-free.filter(data => data.baselines.len() > 0).map(data => {
  let n = data.baselines.filter(m => m.lead > facts.rule.margin).len()
  [#if n == data.baselines.len() and n > 2 [all] #spelt(n) on #data.kind]
})

// Where our own method stands against the best of the others on each of those sets.
#let own-elsewhere = if facts.at("extension", default: none) == none { () } else {
  noise-free.filter(data => data.name in facts.extension.elsewhere).map(data => {
    let best = facts.extension.elsewhere.at(data.name)
    (lead: best.lead, words: [#ahead(best.lead) #best.label on #data.kind])
  })
}
