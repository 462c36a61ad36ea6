#!/usr/bin/env bash
# Times `list` and `show` beside clinfo. Takes gpuinfo, clinfo and hyperfine from the PATH.
set -euo pipefail

hyperfine --shell=none --warmup 3 --runs "${RUNS:-20}" 'clinfo -l' 'gpuinfo list'
hyperfine --shell=none --warmup 3 --runs "${RUNS:-20}" 'clinfo --json' 'gpuinfo show --json'

# A tool such as time(1) would count the workers in, so read the parent's own high-water mark.
gpuinfo show --json >/dev/null &
peak=unknown
while line=$(grep VmHWM "/proc/$!/status" 2>/dev/null); do peak=$line; done
wait
echo "Parent of show --json: $peak"
