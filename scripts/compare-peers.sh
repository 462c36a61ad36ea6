#!/usr/bin/env bash
# Runs the benchmarks beside clpeak, nvbandwidth and gpu_burn, those that are on the PATH.
set -euo pipefail

peer() {
  if path=$(command -v "$1"); then
    # gpu_burn looks for its kernels in the current folder.
    (cd "$(dirname "$path")" && "$@")
  else
    echo "$1 is not on the PATH" >&2
  fi
}

gpuinfo bench --quiet -d 0 --api all
peer clpeak --global-bandwidth --compute-sp --compute-dp --compute-integer "$@"
peer nvbandwidth -t host_to_device_memcpy_ce device_to_host_memcpy_ce \
  host_to_device_bidirectional_memcpy_ce device_to_host_bidirectional_memcpy_ce device_local_copy
gpuinfo stress --quiet -d 0
peer gpu_burn -m 10% 10
