#!/usr/bin/env bash
# guarded-check.sh SECONDS [CHECK OPTIONS]
# Runs `gpuinfo check` with a deadline of SECONDS, and prints one line. The caller should wait a little
# longer than that. The exit code is 0 for a pass, 1 for a fault, and anything else if the result is
# unknown. A lock allows only one check at a time.
#
#   GPUINFO               the binary (default: gpuinfo on PATH)
#   GPUINFO_CONFIG        the config file, read if it exists (default: /etc/gpuinfo/check.toml)
#   GPUINFO_GPU_OPTIONAL  1 if a node without a GPU is no fault
#   GPUINFO_LOCK          the lock file (default: /run/gpuinfo-check.lock)
#   GPUINFO_LOCK_WAIT     the seconds to wait for a running check (default: 0)
set -uo pipefail
deadline=${1:?usage: guarded-check.sh SECONDS [CHECK OPTIONS]}
shift
export PATH=$PATH:/usr/local/bin:/usr/bin:/bin

exec 9>>"${GPUINFO_LOCK:-/run/gpuinfo-check.lock}" || exit 2
if ! flock --wait "${GPUINFO_LOCK_WAIT:-0}" 9; then
  echo "UNTESTED: an earlier check is still running"
  exit 3
fi

# An orphaned worker that survived SIGKILL is stuck in the driver. A new one would get stuck too.
for pid in $(pgrep --exact gpuinfo-worker --runstates D); do
  parent=$(ps -o ppid= -p "$pid") || continue
  if [[ $(ps -o comm= -p "${parent// /}") != gpuinfo ]]; then
    echo "FAIL: driver-hung: process $pid of an earlier check is stuck in the driver"
    exit 1
  fi
done

config=${GPUINFO_CONFIG:-/etc/gpuinfo/check.toml}
[[ -f $config ]] && set -- --config "$config" "$@"
[[ ${GPUINFO_GPU_OPTIONAL:-0} == 0 ]] && set -- --fail-on no-gpu "$@"
# Cold GPUs take up to 25 s to start, so a caller that waits less cannot tell slow from hung.
"${GPUINFO:-gpuinfo}" check --quiet --format line --fail-on reset,reboot,replace --timeout 26s \
  --deadline "${deadline}s" "$@" 2>&1 | paste -s -d ' '
