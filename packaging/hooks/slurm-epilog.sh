#!/usr/bin/env bash
# For Epilog in slurm.conf. It finds faults that a job has left behind, such as an Xid or a pending
# row remap, and drains the node before the next job gets it.
exec "$(dirname "${BASH_SOURCE[0]}")/slurm-prolog.sh" "$@"
