usage:
  mandatory-flags:
    desc: Run it in a clone, whose package the Snakefile imports. `./run` sets that up.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
