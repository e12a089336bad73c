# ./run --profile workflow/profiles/slurm --configfile config/paper.yaml

# Your cluster. Nothing below this block needs a change.
default-resources:
  # slurm_account: my-account
  slurm_partition: cpu
  mem_mb: 1000
  runtime: 10
set-resources:
  denoise: &gpu
    slurm_partition: gpu
    gpu: 1
  train: *gpu
  preflight: *gpu
  cameraman: *gpu
  spectra: *gpu
  batch_fit: *gpu
  batch_apply: *gpu

executor: slurm
jobs: 100
local-cores: 2
retries: 2 # Each doubles the job's memory and time.
keep-going: true
latency-wait: 60

# Short jobs go eight or more to an allocation, where they run in turn on at most four cores and
# one GPU.
groups:
  denoise: fit
  denoise_classical: filter
  simulate: noise
  simulate_condition: noise
  measure: score
group-components:
  fit: 8
  filter: 8
  noise: 32
  score: 32
cores: 4
resources:
  gpu: 1
