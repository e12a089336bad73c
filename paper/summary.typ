// The first page: the abstract, one table and one figure.
#import "parts.typ": *

#pad(x: 8mm, y: 1mm, text(size: 9.5pt)[
  *Abstract.* #if facts.patients < 2 [*This demo shows that the pipeline works. One patient allows no
    test, so it decides nothing.* The study that decides the claims is `config/cohort.yaml`.]
  FrequencyCT denoises a low-dose CT sinogram with a network that is fitted to that sinogram alone.
  Its authors released no code, so we rebuilt it from the paper's abstract, algorithm box and figures.
  We ran it beside #counted(others, "other method") on #counted(facts.patients, "test patient")#if study.datasets.at(study.main).noise == "simulated" [,
    at a simulated #percent(study.main_dose) dose]#if confirmatory [, under a protocol that was fixed before
    any method had seen them].
  #if study.most_steps != none [Every fit was cut short at #study.most_steps steps.]
  #if facts.psnr != none [
    It reaches #facts.psnr dB (PSNR on #facts.window), which is #ahead(facts.rivals.fbp.lead) plain filtered
    back-projection#if "fbp-hann" in facts.rivals [ and #ahead(facts.rivals.fbp-hann.lead) a tuned Hann filter].
  ]
  #if tested and both-domains and on-images.len() > 0 [
    With the paper's baselines on images, where its authors probably ran them, it
    #outcomes(on-images, named: false). With each in its stronger domain, it #outcomes(baselines, named: false).
  ] else if tested and baselines.len() > 0 [Of the paper's baselines, it #outcomes(baselines, named: false).]
  #let truncation = claim("Truncation is needed")
  #if truncation.lead != none and change(clamp: none) != none [
    Its truncation changes the PSNR by #signed(truncation.lead) dB, and by
    #signed(-change(clamp: none)) dB once the training patches are taken from thin rays.
  ]
  #let tally = ("reproduced", "not reproduced", "undecided").map(verdict => {
    let n = facts.claims.filter(c => c.verdict == verdict).len()
    [#spelt(n) #if n < 2 [is] else [are] #verdict]
  })
  #if tested [Of #facts.claims.len() claims, #listed(tally).]
  #if facts.extension != none [
    #let best = facts.extension.rivals.first()
    A zero-shot method of our own reaches #facts.extension.psnr dB, which is #ahead(best.lead) the best
    other method, #best.label#interval(best).
  ]
  These results are of our interpretation of the method, and not of its authors' program.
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
