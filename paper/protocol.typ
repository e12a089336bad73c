#import "parts.typ": *

= Protocol

== Data and noise

#include "data.typ"

== A fair comparison

A method receives the noisy scan, its geometry and, if it is marked †, the noise model. It never
receives a test patient's reference. @methods lists the methods and how many tuning trials each
had. Trials use tuning patients only, and a search whose best trial lay at its edge was widened.
#if rows.any(v => v.at("weaker", default: false)) [The original probably ran its baselines on images, but most
  assume independent noise, which only the sinogram has. So each has a row for both, tuned apart, and
  its claim is tested against the row that was the stronger on the tuning patients.]
#if rows.any(v => v.at("method", default: none) == "bm3d" and v.domain == "sinogram") [On the sinogram, BM3D filters the data less
  its smooth background, divided by each ray's noise.]
On images, Noise2Sim learns from adjacent slices where a scan has them, and otherwise it uses its
authors' 2-D form. Every learned method that works on the sinogram is reconstructed with the plain
ramp filter.

#if study.budget == "quick" [
  This study uses our _quick_ budget, not the authors' settings. Each learned baseline trains a
  narrower network on patches, for about the same amount of arithmetic, and FrequencyCT for less. To
  make the most of it, they see the data less its smooth background, and most predict a correction
  to their input. A baseline may do better at its full size.
] else if study.budget == "converged" [
  This study uses our _converged_ budget. Each learned method, FrequencyCT included, trains a small
  network on patches until more steps stop helping on the tuning patients, or up to a cap: 4 times
  our quick budget for a fit to one scan, and 16 times for one that patients share. @steps says
  what more steps would add. A baseline's weaker row keeps the quick budget. The networks are
  narrower than their authors', and a baseline may do better at its full size.
] else [
  Each learned baseline uses its authors' settings as far as they are known. FrequencyCT's are not.
]
#let absent = json("/tables/published.json").rows.filter(row => row.last() == "not run").map(row => row.first())
#if absent.len() > 0 [This study has no score for #listed(absent), which the sample study runs.]

== Which patients shaped which method <exposure>

We developed everything on a _sample_ of 13 public patients: two for training, four for tuning and
seven that the sample's own study tests. All 13 have shaped some method, so none of them confirms anything.

- *The published methods* that have trials in @methods were tuned on one slice each of two tuning patients, A002304 and A072894,
  with at most ten trials a row. The lengths of the _converged_ budget were chosen on the same slices. A supervised
  method trained on the second of them, and so was judged on the first alone.
- *FrequencyCT* was tuned in the same way, but had more design effort. Its recipe was first explored on PANCREAS\_0001, and
  its rules for the anchor and the truncation were worked out on the training and tuning patients. A pilot ran on all seven
  test patients.
- *Our own method* had over two hundred trials, on the training and tuning patients, on phantoms, on
  XCIST's scans and on four measured objects, among them the quail. Its prototype ran on all seven test patients, whose scores
  prompted its handling of starved scans, of images without raw data, and of a wrong noise model.
- *The colonography* was used to test the software on DICOM series.

#if confirmatory [
  The rule, the settings and the methods were fixed in commit #raw(study.frozen_at), before any method had run on a test
  patient of #study.main. #study.deviations.join(" ")
] else [This study is not a confirmatory one.]

== Scores and verdicts

PSNR and SSIM are scikit-image's, over the whole image, in the window that each table states. A
window five times as wide adds 14 dB to the same error, so figures from different papers cannot be
compared. The patient is the unit: slices are averaged first, and differences are paired. They are taken before rounding.

Each lead gets a two-sided $t$-test against no difference, and a #percent(1 - facts.rule.alpha) interval. Both
are adjusted by Bonferroni's method over the claims, so the chance of any false lead is at most
#percent(facts.rule.alpha). A lead is _better_ or _worse_ if its interval excludes zero, and is marked small if
it is under #facts.rule.margin dB. Otherwise it is _equivalent_ if the interval lies within
±#facts.rule.margin dB, and else _undecided_. A claim is _reproduced_ if its lead is better, and _not
reproduced_ if it is worse or equivalent. The variance law needs a slope within #facts.rule.slope
of one and a correlation above #facts.rule.correlation, in every measured scan, and is
undecided if the scans disagree. On simulated data it only
checks our simulator, which was written to that law. A patient is _photon-starved_ if
#percent(facts.rule.starved_share) of the rays expect fewer than #facts.rule.starved_photons photons at the main dose.
This rule was written after we had seen results on the sample, and before any on the cohort.
#if facts.patients < 2 [This study has one patient, so it makes no tests and decides no lead.] else if facts.patients < 9 [
  With #facts.patients patients a rank test could not reach significance after this correction, so
  the tests assume normal differences, and the results are indicative.
]
