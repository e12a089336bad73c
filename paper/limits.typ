= Limits

A claim that is not reproduced here may hold for the authors' program, data and protocol, none of
which we have. Our own simulator's main scans leave out scatter, beam hardening, detector blur and tube-current
modulation, and their noise is added to images that have noise of their own. An iterative method that
projects a pixel grid shares its model with the simulation, which flatters it on patients' images
but not on an analytic phantom. PSNR does not show whether a lesion survives, and a model observer is not
a radiologist. The seven test patients
of our sample were seen in a pilot, before the methods here were written. This is research software,
not a medical device.
