#import "parts.typ": *

= Results

== Image quality

@headline gives the main comparison, and @grid one slice of it.
#if facts.psnr != none [
  FrequencyCT improves on plain FBP in #facts.scans_gaining of the study's
  #counted(facts.scans, "scored scan"), counting every slice and dose.
  #let rest = rivals.filter(r => r.role not in ("baseline", "extension", "control"))
  #if tested and rest.len() > 0 [Beyond the paper's baselines, it #outcomes(rest).]
  #if study.budget != "published" and rest.any(r => r.regime == "supervised") [A supervised network here is small, and learns
    from few patients, so it is no upper bound.]
]
@patients shows each patient, and @comparisons the paired differences.
#if facts.starved > 0 [@starvation sets apart the #counted(facts.starved, "photon-starved patient").]

A patient's reference is itself a noisy image, and PSNR rewards a method for keeping that noise.
A phantom's has none. #if facts.extension != none and facts.elsewhere.values().any(leads => leads.len() > 0) [The counts that follow leave out our own method.]
#for (name, leads) in facts.elsewhere [#if leads.len() > 0 [On #name, #standing(leads). ]]
@ranking compares the data sets, and @quality has every dose. @regions gives the measures that need no reference#if real [, on real scans]\; a blur
raises SNR and CNR too, so they must be read with the images.

#results-table("headline") <headline>
#results-table("ranking") <ranking>
#picture("figure6")[
  SNR and CNR in the marked regions of one slice, and the background's noise power spectrum for FBP, FrequencyCT
  and the other methods of highest SNR.
] <regions>
#for page in range(2, pages.figure6 + 1).filter(_ => real) {
  picture("figure6", page: page)[As @regions, for another real scan.]
}
#picture("figure7")[
  Every method on one slice#if both-domains [, each baseline in its stronger domain]. The corner has the image's spectrum. Below are a zoom
  and the whole image's error.
] <grid>
#picture("patients")[The main data set, by patient and by dose; the window is that of @headline.] <patients>

== Which parts matter

#if facts.ablations.len() == 0 [This study ran no ablations.] else [
  @ablations lists the changes.
  #effect(clamp: none)[Leaving out the truncation, with patches still on thin rays,]
  #effect(thin_rays: none)[Taking patches from anywhere in the object]
  #effect(clamp: none, thin_rays: none)[Leaving out the truncation, with patches from anywhere,]
  #if filled("truncation") [@truncation sets these side by side. Choosing patches is our addition, so
    the paper's claim about truncation is tested without it.]
  #effect(anchor_scale: 0)[Leaving out the anchor]
  #effect(keep_phase: false)[Randomising the phases]
  #effect(input_bank: "noise")[Drawing both input and target from the noise bank]
  #effect(target_bank: "mask")[Drawing both input and target from the mask bank]
  #effect(bias: true, zero_mean: false)[Among our own choices, an ordinary network, with biases and free kernels,]
  #effect(linear: true)[A linear network]
  #effect(perturbation: "additive")[Replacing the Fourier step by added white noise of the same variance]

  #results-table("ablations", without: ("Budget",)) <ablations>
  #if filled("truncation") [#results-table("truncation") <truncation>]
]

#if "sweeps" in pages [
  #picture("sweeps")[One setting at a time: patients in grey, their mean in blue; the window is that of @headline.]
]

#place.flush()

== The claims

@claims, on the first page, applies the rule to each claim, and gives the reason for each verdict.
#if filled("domains") [@domains applies the same rule to the baselines on images.]
#if "convergence" in pages [
  @convergence shows which methods were still improving.

  #picture("convergence")[Longer training, on #if study.budget == "converged" [the tuning patients] else [one slice]\; the window is that of @headline.] <convergence>
]
@published sets the paper's own values beside ours. On Mayo 2020, they put FrequencyCT behind six of its eight baselines.

#if filled("domains") [#results-table("domains", float: false) <domains>]
#results-table("published", float: false) <published>

#place.flush()
