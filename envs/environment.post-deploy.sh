#!/usr/bin/env bash
# Snakemake runs this in the working directory, which must be the checkout.
set -euo pipefail
python -m pip install --constraint envs/constraints.txt --editable ".[study,related,xcist,bm3d]"
