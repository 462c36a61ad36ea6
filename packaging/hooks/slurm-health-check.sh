#!/usr/bin/env bash
# For HealthCheckProgram in slurm.conf. Slurm runs it as root beside jobs, and kills it after 60 s.
# It drains the node on a fault, and never resumes it. Arguments go to `gpuinfo check`.
set -uo pipefail
export PATH=$PATH:/usr/local/bin:/usr/bin:/bin
node=${SLURMD_NODENAME:-$(hostname -s)}

# Slurm runs the same program on every node. If it schedules GPUs, its Gres says which nodes have them.
is_cpu_node() {
  local own
  own=$(sinfo --noheader --all --format %G --nodes "$node")
  [[ -n $own && $own != *gpu* && $(sinfo --noheader --all --format %G) == *gpu* ]]
}

cause=$("$(dirname "${BASH_SOURCE[0]}")/guarded-check.sh" 45 --level passive "$@" 2>&1)
code=$?
if [[ $cause =~ ^FAIL:\ (no-gpu|expectation-failed) ]] && is_cpu_node; then code=0; fi
if ((code == 1)); then
  scontrol update NodeName="$node" State=DRAIN Reason="gpuinfo: $cause"
elif ((code != 0)); then
  # Slurm discards this script's output, so report a check that could not run to syslog.
  logger --stderr --priority daemon.warning --tag gpuinfo -- "$node was not checked: $cause"
fi
