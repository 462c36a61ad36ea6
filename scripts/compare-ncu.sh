#!/usr/bin/env bash
# Prints the time that `kernel --run` gives for two kernels of about a millisecond on an H100, each
# beside Nsight Compute's. Usage: compare-ncu.sh PATH/TO/gpuinfo
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cat >"$folder/timed.cu" <<'SOURCE'
__global__ void arithmetic(float* x) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < 7000; ++step) value = value * 0.999f + 0.5f;
  x[i] = value;
}
__global__ void memory(float4* x) { x[blockIdx.x * blockDim.x + threadIdx.x].x += 1; }
SOURCE

compare() {
  local run=("$gpuinfo" kernel "$folder/timed.cu" -d 0 --run --name "$1" --global "$2" --local 256 --arg "x=$3" -q)
  echo "$1: gpuinfo $("${run[@]}" --format csv | grep kernel_seconds)"
  ncu --target-processes all --clock-control none --metrics gpu__time_duration.sum --launch-count 5 \
    "${run[@]}" --timeout 2m | grep gpu__time_duration
}

gpuinfo=$1
compare arithmetic $((1 << 22)) 16M
compare memory $((1 << 27)) 2G
