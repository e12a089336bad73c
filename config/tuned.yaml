# Chosen by the `tune` target, on tune patients only. METHOD: DOSE: settings.
fbp-hann:
  0.25: {cutoff: 1.0}
  0.1: {cutoff: 0.8}
  0.05: {cutoff: 0.65}
  0.025: {cutoff: 0.5}
sinogram-gaussian:
  0.25: {sigma: 0.7}
  0.1: {sigma: 0.7}
  0.05: {sigma: 0.85}
  0.025: {sigma: 1.05}
bm3d:
  0.1: {strength: 1.6}
bm3d-psd:
  0.1: {strength: 1.0}
blind2unblind:
  0.1: {domain: sinogram, learning_rate: 0.003}
neighbor2neighbor:
  0.1: {domain: sinogram, learning_rate: 0.01}
noisier2noise:
  0.1: {domain: sinogram, learning_rate: 0.003, noisier_inference: false}
noise2detail:
  0.1: {domain: sinogram, learning_rate: 0.01}
zs-n2n:
  0.1: {domain: sinogram, learning_rate: 0.01}
pixel2pixel:
  0.1: {domain: sinogram, learning_rate: 0.01}
noise2void:
  0.1: {domain: sinogram, learning_rate: 0.003}
noise2inverse:
  0.1: {splits: 4, learning_rate: 0.008}
pwls-tv:
  0.25: {beta: 15.0}
  0.1: {beta: 15.0}
  0.05: {beta: 15.0}
  0.025: {beta: 15.0}
frequencyct:
  0.1: {anchor_level: 1.4, clamp: 0.3}
