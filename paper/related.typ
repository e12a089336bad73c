#import "parts.typ": *

#let sections = (
  parm: [
    Only its abstract, captions and tables were available, so this is an interpretation. Each photon
    is dealt to one of two views, which are then independent. A network predicts from one view how
    the rate is shared between pixels, and is scored on where the other view's photons fell; a small
    term asks the two predictions to agree. The observed total gives the result its mass. For CT we
    add the electronic noise's variance to each reading, which makes it nearly Poisson, and let the
    network work on square roots, whose noise is the same from air to the thickest ray.
  ],
  physics-pairs: [
    An interpretation of its abstract. Under a prior for the sinogram, we draw how many photons lay
    behind each reading, split those binomially and the electronic noise by a Gaussian draw, and
    shrink the two branches towards the prior until their noise is the measurement's. Their FBPs
    train an image network, whose re-projected output is the next round's prior. The first prior is
    a blur of the counts.
  ],
  lota-n2n: [
    An interpretation of its abstract. The first stage is ZS-N2N. A frozen copy's result stands in for
    the clean image, which is our guess, and the second stage adds a penalty, cell by cell, on the absolute inner product
    of the prediction's error and the target's residual.
  ],
  noise2match: [
    Written from the description of its authors' code. Adjacent slices predict each other after a
    second network has warped one onto the other, and pixels that still differ are left out. It runs
    only on scans with adjacent slices, so compare it by the paired differences, not by its mean.
  ],
  sswl-idn: [
    A supervised reference, trained on other patients' pairs. Its RED-CNN has a variational
    bottleneck, and first learns to apply the display window in the DICOM header. The loss adds a
    perceptual distance, for which we use VGG features with uniform weights, and a KL term. RED-CNN
    and DnCNN are trained on the same pairs with the squared error alone. The authors fine-tune and
    score on windowed images, with 1,303 slices. We have a few dozen at most, and window them only
    to test their claims.
  ],
  score: [
    An interpretation of its abstract and slides. *It is generative, and can invent anatomy.* A
    diffusion model is trained on noisy images only. Frequencies above a cut-off are removed, noise is
    added up to the time at which it matches the signal's power at the cut-off, and the reverse
    process runs from there. Its authors apply this to a model's own samples; applying it to a
    measured image is our extension. Its untrained control is the cut-off alone.
  ],
)

#let systems = json(bytes(sys.inputs.systems))
#let present = sections.pairs().filter(((name, _)) => name in study.variants or "hypotheses" in sys.inputs)
#if present.len() > 0 [
  = Related systems

  We also rebuilt these recent systems. They are no part of the replication.
  #if "hypotheses" in sys.inputs [@hypotheses tests their own claims, on the data that its caption names.]
]

#for (name, words) in present [
  #let (label, citation) = systems.at(name)
  *#label* (#citation). #words
  #if name in facts.rivals [
    Here it is #ahead(-facts.rivals.at(name).lead) FrequencyCT, on the slices that both have.
  ]

]

#if "hypotheses" in sys.inputs [
  #results-table("hypotheses", data: json(bytes(sys.inputs.hypotheses)), wide: ("Claim", "Our set-up", "Verdict"), without: ("Outcome",), float: false) <hypotheses>
]
