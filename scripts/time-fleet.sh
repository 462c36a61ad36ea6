#!/usr/bin/env bash
# Times `compare --fleet` on 1,000 and 10,000 reports of 8 devices. Takes gpuinfo from the PATH,
# and needs PoCL and GNU time.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

report=$(POCL_DEVICES=$(printf 'pthread %.0s' {1..8}) gpuinfo check -d cpu --json --quiet)
for count in 1000 10000; do
  mkdir "$work/$count"
  for ((node = 0; node < count; ++node)); do
    echo "${report/\"slurm_node\":null/\"slurm_node\":\"node$node\"}" >"$work/$count/node$node.json"
  done
  env time --format "$count reports of ${#report} bytes: %e s, %M KiB" \
    gpuinfo compare --fleet "$work/$count" --format line
done
