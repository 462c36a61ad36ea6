#!/usr/bin/env bash
# assemble-ptx.sh KERNEL-FOLDER [PTXAS...]: assembles every module of a build, such as those in
# build/src/workloads/kernels, for each GPU from its own target on. CUDA 13's ptxas has no target
# before 7.5 and CUDA 12's lacks the latest, so give both. It needs no GPU.
set -euo pipefail
folder=$1
shift
declare -A assembler
for ptxas in "${@:-ptxas}"; do
  for target in $("$ptxas" --help | grep -oE "'sm_[0-9]+'" | tr -dc '0-9\n'); do assembler[$target]=$ptxas; done
done

for module in "$folder"/*.ptx; do
  own=$(sed -n 's/^\.target sm_//p' "$module")
  if [[ $own == *a ]]; then
    printf '%s\0' "${assembler[${own%a}]}" "--gpu-name=sm_$own" "$module"
    continue
  fi
  for target in "${!assembler[@]}"; do
    if ((target >= own)); then printf '%s\0' "${assembler[$target]}" "--gpu-name=sm_$target" "$module"; fi
  done
done | xargs -0 -n 3 -P "$(nproc)" sh -c '"$@" --output-file /dev/null || { echo "failed: $*"; exit 1; }' sh
echo "Every module assembles for its targets among: $(printf '%s\n' "${!assembler[@]}" | sort -n | paste -s -d ' ')"
