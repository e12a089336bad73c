// The plain comparison report of a study whose subject is not FrequencyCT.
#import "parts.typ": *

#show: article.with(subject.label + " against " + str(others) + if others == 1 { " other method" } else { " other methods" })

#let with-leads(found) = listed(found.map(r => [#r.label (#signed(r.lead) dB)]))
#let sides = (better: [It is *ahead* of], worse: [It is *behind*], equivalent: [It is *equivalent* to],
  undecided: [The tests *cannot tell* it from])

= Summary

#if facts.psnr == none [The main data set has no reference, so there are no paired tests.] else [
  On #counted(facts.patients, "test patient"), #subject.label reaches #facts.psnr dB (PSNR on #facts.window).
  Its mean lead over each rival follows in brackets.
  #if facts.patients < 2 [One patient allows no test: #with-leads(rivals).] else {
    for (side, words) in sides {
      let found = rivals.filter(r => r.outcome == side)
      if found.len() > 0 [#words #with-leads(found). ]
    }
  }
]

#if facts.psnr != none and facts.patients > 1 [The patient is the unit: slices and noise draws are averaged first, and
  differences are paired. Each table's caption gives its rule. #if facts.patients in range(2, 9) [With so few
    patients, the tests rest on the assumption that the differences are normal.]]

#results-table("headline", float: false)
#if facts.psnr != none {
  results-table("comparisons", without: ("Budget", "95% interval"), float: false)
  results-table("similarity", without: ("Budget",), float: false)
}

= Images

#for page in range(1, pages.comparison + 1) {
  picture("comparison", page: page, float: false)[Every method on one slice, with a zoom and the whole image's error.]
}
#picture("patients", float: false)[The main data set, by patient and by dose.]

= Further results

#results-table("quality", grouped: 3, float: false)
#results-table("removed", without: ("Budget",), float: false)
#if study.variants.values().any(v => v.kind == "ablation") { results-table("ablations", float: false) }
#if "sweeps" in pages { picture("sweeps", float: false)[One setting at a time: patients in grey, their mean in blue.] }
#if "convergence" in pages { picture("convergence", float: false)[Longer training, on one slice.] }
#if study.tasks.methods.len() > 0 {
  results-table("lesions", float: false)
  results-table("transfer", float: false)
  picture("curves", float: false)[Noise power spectra and task transfer functions.]
}
#if study.robustness.methods.len() > 0 { results-table("robustness", float: false) }
#results-table("cost", float: false)

= Data and methods

#include "data.typ"

No method sees a test patient's reference. PSNR and SSIM are scikit-image's, over the whole image. A patient's
reference has noise of its own, and PSNR rewards a method for keeping it. #if study.budget == "quick" [At the
  _quick_ budget, the built-in learned methods train smaller networks for fewer steps than their authors did.]

#if study.budget == "converged" [#results-table("steps", float: false) <steps>]
#results-table("methods", wide: ("Idea", "Source"), float: false)

#credits

#provenance
