#import "parts.typ": *

#let p = study.protocol

#let origin(data) = if data.source == "xcist" [
  The scans come from XCIST, a simulator that shares no code with ours. Its scanner has a 120 kV spectrum, a bowtie filter,
  a focal spot, lag and cross-talk, and the reference is the FBP of the same scan without noise.
] else if data.source == "phantom" [
  A phantom is made of ellipses, and we simulate its noise.
] else if data.noise == "simulated" [
  We simulate the noise.
] else if data.noise == "measured" [
  The projections were measured on a real scanner.
] else if data.real [
  The low-dose images come from a real scanner. Where there is no raw data, a method that needs a sinogram gets the image's projection.
] else [
  The noise came with the data.
]

#for (name, data) in study.datasets [
  #let (train, tune, test) = data.patients
  #let unit = if data.source in phantom-kinds { "phantom" } else if data.noise == "measured" { "object" } else { "test patient" }
  #let others = (tuning: tune, training: train).pairs().filter(((_, who)) => who.len() > 0)
  - *#name* #if data.missing != none [is missing from this study (#data.missing).] else [
      has #counted(test.len(), unit), with #counted(facts.slices.at(name, default: 0), "scored slice") in all.
      #if others.len() > 0 [It also has #listed(others.map(((use, who)) => [#spelt(who.len()) for #use])).]
      #origin(data)
    ]
]

In the tables, a phantom or an object counts as a patient, and bold marks the best value. The data's sources are credited on the last page.

#if study.datasets.values().any(data => data.noise == "simulated") [
  Where we simulate, the reference is the full-dose image, floored at −1000 HU and set to air outside
  its inscribed circle, with water at #p.mu_water_per_mm /mm.
  #if study.simulator == "astra" [The ASTRA toolbox] else [Our own projector] projects it from a grid
  with #spelt(study.finer) times as many pixels a side, so that no method has an exact model of the scanner, in a
  #p.beam beam of #p.views views and #p.channels channels#if p.beam == "fan" [, with the source
    #p.source_axis_mm mm from the axis and #p.source_detector_mm mm from a flat detector]. A phantom
  is projected analytically. Counts are $"Poisson"(I_0 e^(-p)) + cal(N)(0, #p.electronic_variance)$,
  floored at one, where $I_0$ is #listed(study.doses.map(percent)) of #thousands(p.full_dose_photons)
  photons. The main comparison is at #percent(study.main_dose).
]
