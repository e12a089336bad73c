# For `--sdm conda`. environment.post-deploy.sh installs the pinned packages into it.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
