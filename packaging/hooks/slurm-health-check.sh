#!/usr/bin/env bash
# For HealthCheckProgram in slurm.conf. Slurm runs it as root beside jobs, and kills it after 60 s.
# It drains the node on a fault. Resuming the node is left to a person.
set -uo pipefail
export PATH=$PATH:/usr/local/bin:/usr/bin:/bin

cause=$("$(dirname "${BASH_SOURCE[0]}")/guarded-check.sh" 45 "$@")
if (($? == 1)); then
  scontrol update NodeName="${SLURMD_NODENAME:-$(hostname -s)}" State=DRAIN Reason="gpuinfo: $cause"
fi
