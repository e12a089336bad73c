# The sample study's fast methods, for a shorter check of the committed scores.
#   ./run compare --configfile config/sample.yaml config/fast.yaml
only: [fbp-hann, sinogram-gaussian, bm3d, bm3d-psd, pwls-tv, frequencyct, dual-domain]
