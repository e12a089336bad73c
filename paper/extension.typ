#import "parts.typ": *

#if facts.extension != none [
  #let (row, psnr, rivals, least) = facts.extension
  #let s = study.variants.at(row).settings

  = Our extension: dual-domain denoising

  This section is not part of the replication. The method uses one scan and its noise model, with no
  clean data and no pretrained weights, in three stages.

  + *Sinogram.* Counts are smoothed before the logarithm, each ray by a Gaussian just wide enough to
    bring its variance under a limit, in the manner of Hsieh @hsieh. Limits of
    #listed(s.limits.map(str)) times the median variance give as many reconstructions, the _layers_ $x$.
    Only the starved rays of the first are touched.
  + *Image.* Noise drawn from the model passes through the same filters and FBP, to give $n$. The
    errors of $x + alpha n$ and $x - n slash alpha$ are uncorrelated @r2r, so a network that predicts
    the second from the first learns to denoise; $alpha = #s.alpha$. It has #s.blocks residual
    blocks of #s.channels channels, sees every layer with a map of its noise, and takes #s.steps
    steps on one slice (about half as many without raw data), by Muon in its inner layers and Adam in the others. The $m$ slices of a series share one network, which takes $m^(1 slash 3)$ times
    as many. Its results on #s.orientations orientations are averaged. In each patch and
    band, its change is then held to what the noise can account for, and its gain to between zero and one.
  + *Data.* Conjugate gradients move the estimate towards the measured sinogram in #counted(s.iterations, "step"),
    with each ray weighted by the inverse of its variance plus an allowance for the projector's error. This stage
    fades out behind a blurring detector, which the projector does not model.

  It had far more design effort than any other method here (@exposure). It reaches #psnr dB, which is
  #ahead(rivals.first().lead) the strongest other method, #rivals.first().label#interval(rivals.first()).
  #for rival in rivals.slice(1) [It is #ahead(rival.lead) the strongest that needs no clean images,
    #rival.label#interval(rival).]
  On the patient where it does worst, it is #ahead(least) the best of the others (@extension).
  #if own-elsewhere.len() > 0 [Against the best of the others where the references are free of noise, it is
    #listed(own-elsewhere.map(found => found.words)) (@ranking).]

  #results-table("extension", float: false) <extension>
  #if json("/tables/parts.json").rows.len() > 0 {
    results-table("parts", without: ("Method", "Budget"), float: false)
  }
]

#if study.tasks.methods.len() > 0 [
  = Do lesions survive?

  PSNR does not say whether a lesion can still be seen. We add discs to a grid of sites in soft
  tissue, before projection. Two layouts each fill half of the sites, so every site is imaged with
  its lesion and without, under independent noise, and a zero-shot method is fitted anew to each
  scan. A channelised Hotelling observer @barrett with ten Laguerre–Gauss channels is given the two
  images' difference, and scores each site with a template made from other sites (@lesions).

  This observer knows the anatomy and the lesion's place, and undoes any linear blur that leaves the
  signal above the noise. Denoising an image therefore cannot be expected to raise $d'$, however it
  raises PSNR; the question is whether it destroys information. Where the detector is finer than the
  pixels, though, plain FBP aliases fine noise into a lesion's frequencies, and any smoothing before
  the back-projection avoids that. A gain over FBP is to be read against a Hann filter's. The contrast
  that is kept is closer to what a human reader would see. A slice has many equal lesions, which may
  help a method that is fitted to it. A method can keep more of a calcification by keeping noise that
  looks like one, so that share is to be read beside the count of false bright spots.

  #results-table("lesions", float: false) <lesions>

  A nonlinear method's noise depends on the background, and its resolution on the contrast. @transfer
  and @curves measure both, on #study.tasks.phantom_draws scans of a water phantom with inserts, which is
  projected analytically, and on the repeated scans of the first patient.

  #results-table("transfer", float: false) <transfer>
  #picture("curves", float: false)[
    Noise power spectra (left) and task transfer functions. Transfer is relative to the pixel grid's
    own picture of an insert, and is itself noisy at low contrast.
  ] <curves>
]

#if study.robustness.methods.len() > 0 [
  = When the noise model is wrong

  A method marked † in @headline is given the exact noise model, which no user has. @robustness
  takes that away. A stated model is only a hint: each scan's noise is measured in its differences between
  views, by a law that is smooth along the detector and the views, and replaces a hint that disagrees.
  The bowtie filter lowers the dose, the modulation moves it, and the blur smooths noise as well as
  signal, so those three columns are to be read against FBP's.

  #results-table("robustness", float: false) <robustness>
]
