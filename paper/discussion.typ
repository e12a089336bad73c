#import "parts.typ": *

#let (unclamped, additive) = (change(clamp: none), change(perturbation: "additive"))
#let without-references = rivals.filter(r => r.outcome == "worse" and r.role != "extension" and r.regime != "supervised")
#let wins(found) = found.filter(r => r.outcome == "better").len()
#let domain-matters = both-domains and wins(on-images) > wins(baselines)
#let (truncation, law) = (claim("Truncation is needed"), claim("Variance grows as exp(p)"))
#let thin-rays-suffice = truncation.verdict == "reproduced" and unclamped != none and calc.abs(unclamped) <= facts.rule.margin
#let fourier-replaceable = additive != none and additive >= -facts.rule.margin

= Discussion

#if tested [
  #let filters = rivals.filter(r => r.role == "control" and r.label != facts.rivals.fbp.label)
  #if filters.len() > 0 [
    *The gain to expect.* Plain FBP is a weak yardstick, because almost any blur beats it at a low dose. The
    fair one is a tuned linear filter, and FrequencyCT #outcomes(filters).
  ]

  #if both-domains and on-images.len() > 0 [
    *The baselines' domain.* Most of the paper's baselines assume that neighbouring pixels have independent
    noise. That holds in a sinogram, and FBP's streaks break it in an image. On images, FrequencyCT
    #outcomes(on-images). With each baseline in its stronger domain, it #outcomes(baselines).
    #let winners = baselines.filter(r => r.outcome == "worse")
    #if winners.len() > 0 and winners.all(r => r.uses_noise_model) [Those that it trails are given the noise model, which it does without.]
    #if domain-matters [So the paper's ranking can be right in its own setting, while much of the lead
      comes from working on the sinogram at all.]
    #if study.budget == "converged" [The weaker rows also trained for fewer steps, which may widen the gap between the domains.]
  ]

  #if thin-rays-suffice [
    *What truncation does.* If its patches come from anywhere, FrequencyCT loses #decibels(truncation.lead) without truncation, as the paper
    would predict. But if the network is simply trained on patches of thin rays, leaving out the truncation
    changes the mean by only #decibels(unclamped). So truncation appears to work by choosing what the
    network learns from, and not by steadying its gradients. The method should then fail where all rays are
    about equally noisy, as they are in a thin object.
  ]

  #if additive != none [
    *What the Fourier step does.* Adding white noise of the same variance in its place changes the mean by
    #signed(additive) dB. #if fourier-replaceable [The frequency domain, which gives the method its name, is thus
      one way among others to make two noisier copies of a scan.]
  ]

  #if facts.agreement.len() > 0 [
    *The references' own noise.* A full-dose image is noisy too, so PSNR on patients favours a method that
    keeps some noise. The order of the methods has a rank correlation with that on #study.main of
    #listed(facts.agreement.pairs().map(((name, r)) => [#r on #name])) (@ranking).
    #if trailing.len() > 0 [Of the paper's baselines, FrequencyCT trails #listed(trailing), each by more than #facts.rule.margin dB.]
    Phantoms are too few for tests, and ellipses have their own bias, towards methods that flatten.
  ]
]

#if real and law.reason.contains("measured scan") [
  *The variance law.* Noise variance should grow as $e^p$ where photon counting is the only source of noise and the
  beam has one energy. Electronic noise and beam hardening both make it steeper. Our fits of its logarithm give #law.reason. So the claim is #law.verdict.
]

*Methods that we did not run.* Filter2Noise @filter2noise fits a bilateral filter to one image.
Noisier2Inverse @noisier2inverse and Neighbor2Inverse @neighbor2inverse make their pairs in the projections, and
train on reconstructions. GR2R @gr2r extends recorruption to Poisson noise, and is the nearest relative of our
own method. Any of them may do better than the methods here.

*Limits.* A claim that is not reproduced here may hold for the authors' program, data and protocol, none of
which we have. #if study.budget != "published" [The baselines' networks are smaller than their authors'.]
Our simulator's main scans leave out scatter, beam hardening, detector blur and tube-current modulation.
The finer grid that it projects is interpolated, so it holds no detail that the reference lacks.
#if study.draws == 1 [Each scan has one draw of noise, and each fit one seed.]
PSNR does not show whether a lesion survives#if study.tasks.methods.len() == 0 [, which our sample study tests], and no radiologist has read these images. This is research
software, not a medical device.

#if tested [
  = Conclusion

  #if facts.rivals.fbp.outcome == "better" [FrequencyCT can be rebuilt from its description, and it does denoise a scan with no other
    data#if "frequencyct" in facts.seconds [, here in #facts.seconds.frequencyct s a slice].] else [
    As we rebuilt it, FrequencyCT has no proven gain over plain FBP.]
  #if baselines.len() > 0 [Its claimed lead holds against #spelt(wins(baselines)) of the
    #counted(baselines.len(), "baseline")#if both-domains [, once each works in its stronger domain].]
  #if trailing.len() > 0 [Where the references are free of noise, it trails #listed(trailing).]
  #if thin-rays-suffice [Its essential idea is to learn from the thin rays, whose noise is low#if fourier-replaceable [, and
    it does not depend on the Fourier transform].]
  #if without-references.len() > 0 [#if facts.extension != none [Our own aside, the] else [The] best method that needs no clean images,
    #without-references.first().label, is #ahead(-without-references.first().lead) it.]
  #if domain-matters [We suggest that a new sinogram method be compared with baselines that also get the sinogram.]
]
