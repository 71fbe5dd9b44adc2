# snakemake --profile profiles/slurm, or tipping-report run --slurm. Adds to profiles/default.
executor: slurm
jobs: 50
latency-wait: 60

# These need no accounting database. Where your cluster wants an account, drop the second
# and add slurm_account (and slurm_partition) to default-resources.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5

# Most steps take seconds, far less than a queue does, so each analysis is one submission.
groups:
  validate: analysis
  diagnose: analysis
  impute: analysis
  sweep: analysis
  select: analysis
  draw_diagnose: analysis
  draw_select: analysis
  draw_sweep: analysis
  report: analysis

# Megabytes and minutes, enough for 20,000 subjects at 12 visits.
default-resources: {mem_mb: 1000, runtime: 5}
set-resources:
  read: {mem_mb: 4000, runtime: 10}
  validate: {mem_mb: 4000, runtime: 10}
  diagnose: {mem_mb: 2000, runtime: 10}
  impute: {mem_mb: 4000, runtime: 20}
  sweep: {mem_mb: 3000, runtime: 20}
  select: {mem_mb: 2000, runtime: 20}
  draw_diagnose: {mem_mb: 500, runtime: 5}
  draw_select: {mem_mb: 500, runtime: 5}
  draw_sweep: {mem_mb: 500, runtime: 5}
  report: {mem_mb: 1000, runtime: 5}
