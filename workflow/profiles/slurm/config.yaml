# Submits the long jobs to Slurm. docs/reference/slurm.md says how to adapt it without editing it.
__use_yte__: true
__definitions__:
  - from os import environ

executor: slurm
jobs: 100
local-cores: 2
retries: 2
rerun-incomplete: true
# The workflow holds a lock of its own, which a killed run cannot leave behind.
nolock: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 20
# Otherwise a shell reads the command twice, and expands a $ in a folder's name.
slurm-pass-command-as-script: true

# The plugin's own guesses would override these two variables of sbatch.
default-resources:
  runtime: 10
  ?if environ.get("SBATCH_ACCOUNT"):
    slurm_account: ?repr(environ["SBATCH_ACCOUNT"])
  ?if environ.get("SBATCH_PARTITION"):
    slurm_partition: ?repr(environ["SBATCH_PARTITION"])
