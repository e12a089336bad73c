study: tiny
protocol: {views: 192, channels: 96, full_dose_photons: 3.0e+4}
doses: [0.25, 0.1]
datasets:
  phantom: {source: phantom, pixels: 64, splits: [test, test, train, tune]}
methods:
  fbp: {doses: all}
  fbp-hann: {label: "Hann #emph[x] $a_b$"}
  noise2void: {settings: {steps: 40}}
  frequencyct: {settings: {steps: 100}}
ablations:
  no-clamp: {label: No truncation, settings: {clamp: null}}
tuning: {file: null}
