#import "parts.typ": *

= Introduction

Lowering the dose of a CT scan leaves fewer photons in each ray, and filtered back-projection (FBP)
@kak turns their noise into grain and streaks. Clean images to train on are scarce, so a family of
methods learns from the noisy data itself. Each must make an input and a target whose noise is
unrelated: by hiding bins @noise2void, sub-sampling @zsn2n, splitting the views @noise2inverse or
adding more noise @noisier2noise (@schemes). FrequencyCT @frequencyct makes its pairs in the
sinogram's Fourier transform instead, and reports gains over BM3D @bm3d and seven self-supervised
networks.

We ask whether a reader who builds the method from its description gets those gains, and which of
its parts they depend on. One command regenerates this document, and every result in it is read
from the tables that the command made.

= The method

== What the paper says

The input is one post-log sinogram $y$. A disc of low frequencies, the _anchor_, holds most of its
signal and is left alone (@spectrum). Outside it, the amplitudes of $y$'s Fourier transform are
randomly modulated to make a _noise bank_ of $n$ samples, and randomly masked to make a _mask bank_.
Both keep the phases (@banks). The samples are transformed back and _truncated_ to $[0, T]$. The
reason given is that the variance of a ray with line integral $p$ is about $e^p slash I_0$, so that
truncation steadies the gradients. Each step draws a sample $m$ of the mask bank and a sample $s$ of
the noise bank, and lowers
$ norm(f(op("clamp")(m)) - op("clamp")(s))^2. $
The network $f$ is then applied to the untruncated $y$, and FBP reconstructs the result (@fitting).

== What we interpreted

We could not read the paper's body. The network, the optimiser, the number of steps, $n$, $T$, the
anchor's radius, the distributions of the mask and the modulation, and the evaluation protocol are
therefore ours.

- *Anchor.* It ends where the spectrum's mean power falls to #own.anchor_level times the noise
  floor, which is estimated from the sinogram's finest detail and corrected for any blur of the
  detector. A noisier scan gets a smaller anchor.
  We read the algorithm's “dynamic modulation range” as a radius that varies from sample to sample,
  by up to #percent(own.anchor_jitter).
- *Banks.* Each has $n = #own.samples$ samples. The mask keeps #percent(own.mask_density) of the
  coefficients, and the modulation is uniform within #percent(own.modulation) of one.
- *Truncation.* #if own.clamp == none [This study turns it off.] else [$T$ is #own.clamp times the
  median line integral through the object, so that it scales from a tooth to an abdomen.]
- *Network.* It has #own.layers layers of 3×3 kernels and #own.channels channels, and adds a
  correction to its input. It trains on $[0, T]$ and must work far above $T$. A network without
  biases commutes with scaling, and one whose first kernels have zero mean commutes with adding a
  constant; ours has #if own.bias [biases] else [no biases] and first kernels of
  #if own.zero_mean [zero] else [any] mean. The parts of the paper that we read mention neither choice.
- *Training.* Adam takes #own.steps steps of #own.batch patches of #own.patch×#own.patch bins,
  centred on #if own.thin_rays == none [any ray through the object] else [thin rays: those that are not air, and whose
    line integral is under #own.thin_rays times the median. That choice is our addition].

#picture("figure1")[
  Five ways to make a training pair from one sinogram. The patches are shown less their smooth
  background; orange bins are withheld.
] <schemes>

#picture("figure2")[
  The sinogram's spectrum. The circle is the anchor that we derive from this scan.
] <spectrum>

Input and target both contain $y$'s own noise, which should teach a network to keep it. Our reading
of why the method can work is this. Perturbing the spectrum spreads the heavy noise of the thick
rays over the whole sinogram, differently in each sample. Truncation then keeps only the thin rays,
whose own noise is small, so that what remains is a nearly clean signal under independent noise.
@law shows how noise grows with the line integral, and what truncation does to the samples.

#picture("figure3")[
  One sample of each bank. The first column is a spectrum, with zero frequency at the centre. The phases are unchanged.
] <banks>

#picture("figure4")[
  Training sees only the truncated samples (top). Inference runs on the whole sinogram (bottom).
] <fitting>

#picture("figure5")[
  (a, b) Noise variance against the line integral, with a line fitted where rays have more than some
  hundred counts. On simulated noise this only checks our simulator. (c, d) The first two principal
  components of the samples, on the same axes.
] <law>
