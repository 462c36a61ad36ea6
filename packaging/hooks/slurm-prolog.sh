#!/usr/bin/env bash
# For Prolog in slurm.conf. On a fault it drains the node with the cause, and Slurm requeues the job.
# If the result is unknown, the job starts.

# These variables name only the job's GPUs, but a fault on any GPU should drain the node.
unset CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK
# Prologs that start together wait for each other, so that no job starts unchecked.
export GPUINFO_LOCK_WAIT=${GPUINFO_LOCK_WAIT:-45}
# shellcheck source=packaging/hooks/slurm-health-check.sh
source "$(dirname "${BASH_SOURCE[0]}")/slurm-health-check.sh"
((code != 1))
