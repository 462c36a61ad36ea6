#!/usr/bin/env bash
# Checks every node of a job, and compares the reports:
#   sbatch --nodes 64 --exclusive --gpus-per-node 8 --time 10 slurm-fleet-check.sh --level standard
# Arguments go to `gpuinfo check`. The reports stay in the folder REPORTS (default: gpuinfo-JOBID),
# which all nodes must share. DEADLINE limits each node's check (default: 5m).
set -uo pipefail
reports=${REPORTS:-$PWD/gpuinfo-${SLURM_JOB_ID:?run this in a Slurm job}}
gpuinfo=${GPUINFO:-gpuinfo}
mkdir -p "$reports"
scontrol show hostnames >"$reports/hosts.txt"

# A node that fails must not end the other nodes' checks. compare gives the verdict.
srun --ntasks-per-node 1 --kill-on-bad-exit=0 --wait 0 --output "$reports/%N.json" \
  --error "$reports/%N.log" "$gpuinfo" check --json --quiet --deadline "${DEADLINE:-5m}" "$@"
exec "$gpuinfo" compare --fleet "$reports" --expect-hosts "$reports/hosts.txt"
