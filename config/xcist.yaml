# The leading methods on scans from XCIST, an independent simulator, at two tube currents.
# docs/datasets.md says how to use its anatomical phantoms in place of our ellipses.
study: xcist

datasets:
  10mA: {source: xcist, current_ma: 10}
  40mA: {source: xcist, current_ma: 40}

methods:
  fbp:
  fbp-hann:
  pwls-tv:
  frequencyct:
  dual-domain:
