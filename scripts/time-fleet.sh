#!/usr/bin/env bash
# Times `compare --fleet` on 1,000 and 10,000 reports of 8 devices: all good, and then all but ten
# either failed on every device or slow on every device. Takes gpuinfo from the PATH, and needs
# PoCL, Python and GNU time.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

POCL_DEVICES=$(printf 'pthread %.0s' {1..8}) gpuinfo check -d cpu --json --quiet >"$work/node.json"

write_reports() {
  python3 - "$work/node.json" "$@" <<'PYTHON'
import json, pathlib, random, sys

text, folder, count, state = pathlib.Path(sys.argv[1]).read_text(), *sys.argv[2:]
random.seed(1)
for node in range(int(count)):
    report = json.loads(text)
    report["host"]["slurm_node"] = f"node{node:05}"
    fault = random.choice(["failed", "slow"]) if state == "bad" and node >= 10 else None
    for result in report["results"]:
        for name in result["metrics"]:
            if name.endswith("per_second"):
                result["metrics"][name] = random.gauss(4e9 if fault == "slow" else 1e10, 5e7)
    for device in report["devices"] if fault == "failed" else []:
        report["findings"].append({
            "id": "ecc-errors", "severity": "error", "action": "reset", "device": device["index"],
            "summary": f"The GPU has had {node} uncorrected ECC errors",
            "evidence": [f"{node + device['index']} since the driver was loaded"],
            "fix": f"Reset the GPU.\nsudo nvidia-smi --gpu-reset -i {device['index']}"})
    pathlib.Path(folder, f"node{node:05}.json").write_text(json.dumps(report, separators=(",", ":")))
PYTHON
}

for state in good bad; do
  for count in 1000 10000; do
    mkdir "$work/reports"
    write_reports "$work/reports" "$count" "$state"
    sync # Writing the reports back would share the cores with the timed runs.
    echo "$count $state reports of $(wc -c <"$work/node.json") bytes:"
    for format in ${FORMATS:-table json html}; do
      env time --quiet --output "$work/time" --format '%e s, %M KiB' \
        gpuinfo compare --fleet "$work/reports" --format "$format" >"$work/output" || (($? == 1))
      echo "  $format: $(cat "$work/time"), $(wc -c <"$work/output") bytes of output"
    done
    rm -r "$work/reports"
  done
done
