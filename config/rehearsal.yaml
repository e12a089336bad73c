# The cohort's study at a tiny size, on development patients. Its scores mean nothing.
#   ./run --configfile config/cohort.yaml config/rehearsal.yaml
study: rehearsal
frozen_at: null
deviations: []
most_steps: 20
protocol: {views: 192, channels: 96}

datasets:
  cohort:
    table: config/sample.tsv
    training: null
    shrink: 8
    roles: {A002304: null, A027284: null, A046441: null, A072894: null, Lung_Dx-A0002: null,
            A056642: null, LIDC-IDRI-0001: null, Lung_Dx-A0001: null, R01-001: null}
  phantoms: {anatomies: [chest], pixels: 64}
  xcist: {anatomies: [chest], views: 192, channels: 96, pixels: 64}
  colonography: {shrink: 8}
  quail: {voltages: [low]}
