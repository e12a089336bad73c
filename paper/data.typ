#import "parts.typ": *

#let p = study.protocol

#for (name, data) in study.datasets [
  #let (train, tune, test) = data.patients
  #let noise = (simulated: "is simulated here", supplied: "came with the data", measured: "was measured")
  *#name* #if data.missing != none [is missing from this study (#data.missing).] else [
    has #counted(test.len(), "test patient")#if train.len() + tune.len() > 0 [, #spelt(tune.len()) for tuning
      and #spelt(train.len()) for training]\; its noise #noise.at(data.noise).
  ]
  #if data.real [It is from a real scanner.]
]
A phantom or an animal counts as a patient. The data's sources are credited on the last page.

#if study.datasets.values().any(data => data.noise == "simulated") [
  Where we simulate, the reference is the full-dose image, floored at −1000 HU and set to air outside
  its inscribed circle, with water at #p.mu_water_per_mm /mm.
  #if study.simulator == "astra" [The ASTRA toolbox] else [Our own projector] projects it from a grid
  with #study.finer times the pixels a side, so that no method has an exact model of the scanner, in a
  #p.beam beam of #p.views views and #p.channels channels#if p.beam == "fan" [, with the source
    #p.source_axis_mm mm from the axis and #p.source_detector_mm mm from a flat detector]. A phantom
  is projected analytically. Counts are $"Poisson"(I_0 e^(-p)) + cal(N)(0, #p.electronic_variance)$,
  floored at one, where $I_0$ is #listed(study.doses.map(percent)) of #int(p.full_dose_photons)
  photons. The main comparison is at #percent(study.main_dose).
]
