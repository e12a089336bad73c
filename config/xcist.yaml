# The leading methods on scans from XCIST, an independent simulator, at two tube currents
# and on a flat and a curved detector.
# docs/datasets.md says how to use its anatomical phantoms in place of our ellipses.
study: xcist

datasets:
  10mA: {source: xcist, current_ma: 10}
  40mA: {source: xcist, current_ma: 40}
  arc-10mA: {source: xcist, current_ma: 10, detector: arc}

methods:
  fbp:
  fbp-hann:
  pwls-tv:
  frequencyct:
  dual-domain:
