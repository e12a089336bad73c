#import "parts.typ": *

= Protocol

== Data and noise

#include "data.typ"

== A fair comparison

A method receives the noisy scan, its geometry and, if it is marked †, the noise model. It never
receives a test patient's reference. @methods lists the methods and how many tuning trials each
had. Trials use tuning patients only, and those of a method that assumes independent noise cover
both the sinogram and the image. Noise2Sim learns from adjacent slices where a scan has them, and
otherwise uses its authors' 2-D form. FrequencyCT had more design effort than that: its anchor and
truncation rules were worked out on the tuning and training patients of our sample, where an untuned
method had only a check of its settings on two slices. Every learned
method that works on the sinogram is reconstructed with the plain ramp filter.

#if study.budget == "quick" [
  This study uses our _quick_ budget, not the authors' settings. Each learned baseline trains a
  narrower network on patches, for about the same amount of arithmetic, and FrequencyCT for less. To
  make the most of it, they see the data less its smooth background, and most predict a correction
  to their input. A baseline may do better at its full size.
] else [
  Each learned baseline uses its authors' settings as far as they are known. FrequencyCT's are not.
]
#let absent = json("/tables/published.json").rows.filter(row => row.last() == "not run").map(row => row.first())
#if absent.len() > 0 [This study has no score for #listed(absent), which the sample study runs.]

== Scores and verdicts

PSNR and SSIM are scikit-image's, over the whole image, in the window that each table states. A
window five times as wide adds 14 dB to the same error, so figures from different papers cannot be
compared. The patient is the unit: slices are averaged first, and differences are paired.

The rule for the verdicts was fixed before any of this pipeline's test results. A lead is
_reproduced_ when a two-sided $t$-test, after Holm's correction over all claims, puts it above a
margin of #facts.rule.margin dB at the #percent(facts.rule.alpha) level, and _not reproduced_ when
the test puts it below. Otherwise it is _undecided_. So is a lead over a baseline that gains more
than the margin from longer training, or whose convergence was not checked, and a deficit that
longer training of FrequencyCT would close. The variance law needs a slope within #facts.rule.slope
of one and a correlation above #facts.rule.correlation, on measured data. On simulated data it only
checks our simulator, which was written to that law.
#if facts.patients < 2 [This study has one patient, so it makes no tests and decides no lead.] else if facts.patients < 9 [
  With #facts.patients patients a rank test could not reach significance after this correction, so
  the tests assume normal differences, and the results are indicative.
]
