// The first page: the abstract, one table and one figure.
#import "parts.typ": *

#pad(x: 8mm, y: 1mm, text(size: 9.5pt)[
  *Abstract.* #if facts.patients < 2 [*This demo shows that the pipeline works. One patient allows no
    test, so it decides nothing.* The study on forty patients is in `results/reference/paper.pdf`.]
  FrequencyCT denoises a low-dose CT sinogram with a network that is fitted to that sinogram alone.
  Its authors released no code, so we rebuilt it from the paper's abstract, algorithm box and figures.
  We ran it beside #counted(others, "other method") on #counted(facts.patients, "test patient")#if study.datasets.at(study.main).noise == "simulated" [,
    at a simulated #percent(study.main_dose) dose]#if confirmatory [, under a protocol that was fixed before
    any method had seen them].
  #if study.most_steps != none [Every fit was cut short at #study.most_steps steps.]
  #let tally = for verdict in ("reproduced", "not reproduced", "undecided") {
    let n = facts.claims.filter(c => c.verdict == verdict).len()
    if n > 0 { ([#spelt(n) #if n < 2 [is] else [are] #verdict],) }
  }
  #if tested [*Of the #counted(facts.claims.len(), "claim") that we test, #listed(tally).*]
  #if facts.psnr != none [
    FrequencyCT reaches #facts.psnr dB (PSNR on #facts.window), which is #ahead(facts.rivals.fbp.lead) plain filtered
    back-projection#if "fbp-hann" in facts.rivals [ and #ahead(facts.rivals.fbp-hann.lead) a tuned Hann filter].
  ]
  #if tested and both-domains and on-images.len() > 0 [
    Of the paper's #counted(on-images.len(), "baseline") on images, where its authors probably ran them, it
    #outcomes(on-images, named: false). With each in its stronger domain, it #outcomes(baselines, named: false).
  ] else if tested and baselines.len() > 0 [Of the paper's baselines, it #outcomes(baselines, named: false).]
  #if tested and trailing.len() > 0 [Where the references are free of noise, it trails #listed(trailing).]
  #let truncation = claim("Truncation is needed")
  #if truncation.lead != none and change(clamp: none) != none [
    Its truncation of the training samples is worth #signed(truncation.lead) dB, and
    #signed(-change(clamp: none)) dB if the network trains on the thin, least noisy rays anyway.
  ]
  #if facts.extension != none [
    #let best = facts.extension.rivals.first()
    A zero-shot method of our own reaches #facts.extension.psnr dB, which is #ahead(best.lead) the best
    other method, #best.label#interval(best).
    #if own-elsewhere.any(found => found.lead < 0) [On phantoms, another method is ahead of it.]
  ]
  These results are of our interpretation of the method, and not of its authors' program.
  #if study.budget != "published" [The baselines' networks are smaller than the published ones#if both-domains and study.budget == "converged" [,
    and trained less in their weaker domain].]
])

#results-table("claims", wide: ("Why",), float: false) <claims>

#if facts.psnr != none {
  figure(image("/figures/leads.pdf", width: 100%), kind: "summary", supplement: none, numbering: none, caption: [
    The comparison at a glance. FrequencyCT is the better method to the right of zero.
    #if tested [Bars are adjusted 95% intervals, and the] else [The] grey band is ±#facts.rule.margin dB.
    #if both-domains and study.budget == "converged" [A baseline's weaker domain had the shorter, _quick_ training.]
    The patients and the dose are those of @claims.
  ])
}
