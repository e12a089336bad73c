# The confirmatory study: forty patients on whom nothing was developed. Its rule, settings and
# methods are fixed. docs/protocol.md explains it, and how to run it in pieces.
study: cohort
frozen_at: "f780ac3d67"
deviations:
  - One fault was mended after that, in how the workflow recognises a fit that has diverged. It
    touched no method. FBP, the two plain filters and half of BM3D on images had run by then. They were
    run again, and their first scores were never looked at.
  - The methods ran on several days. Our own ran on a processor about half as fast as the others' did, so its
    times read high. Its images in the figures come from fits that were repeated on another processor, and
    score up to 0.3 dB differently. The tables hold its first scores.
budget: converged
doses: [0.25, 0.1, 0.025]

datasets:
  cohort: {source: table, table: config/cohort.tsv, training: config/sample.tsv}
  # References without noise, to confirm the ranking
  phantoms: {source: phantom, anatomies: [torso, chest, pelvis, shoulders]}
  xcist: {source: xcist, anatomies: [torso, chest]}
  # Real scans, which have no reference
  colonography: {source: table, table: config/colonography.tsv, noise: supplied}
  quail: {source: quail}

methods:
  fbp: {doses: all}
  fbp-hann: {doses: all}
  sinogram-gaussian:
  # The paper's baselines, each in both domains
  bm3d: &on-images {domain: image, weaker: true, datasets: [cohort]}
  bm3d-sinogram: {method: bm3d, domain: sinogram}
  blind2unblind:
  blind2unblind-image: {<<: *on-images, method: blind2unblind}
  neighbor2neighbor:
  neighbor2neighbor-image: {<<: *on-images, method: neighbor2neighbor}
  noisier2noise:
  noisier2noise-image: {<<: *on-images, method: noisier2noise}
  noise2sim: *on-images
  noise2sim-sinogram: {method: noise2sim, domain: sinogram}
  noise2detail:
  noise2detail-image: {<<: *on-images, method: noise2detail}
  zs-n2n:
  zs-n2n-image: {<<: *on-images, method: zs-n2n}
  pixel2pixel:
  pixel2pixel-image: {<<: *on-images, method: pixel2pixel}
  # The strongest other methods on the development patients
  bm3d-psd:
  pwls-tv:
  frequencyct: {doses: all}
  dual-domain:
  # A supervised reference
  red-cnn:

ablations:
  no-clamp: {label: No truncation, settings: {clamp: null}}
  any-patches: {label: Patches anywhere, settings: {thin_rays: null}}
  no-clamp-any-patches: {label: "No truncation, patches anywhere", settings: {clamp: null, thin_rays: null}}
  noise-bank: {label: Noise bank alone, settings: {input_bank: noise}}
  mask-bank: {label: Mask bank alone, settings: {target_bank: mask}}
  additive: {label: "Added noise, no Fourier step", settings: {perturbation: additive}}
