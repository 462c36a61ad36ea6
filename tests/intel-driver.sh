#!/usr/bin/env bash
# intel-driver.sh [GPUINFO]: compiles every kernel with Intel's real OpenCL driver, which starts
# without a GPU in its simulation mode. Needs Debian's intel-opencl-icd.
# Nothing executes there, so each test must get as far as a wrong result, and fail for nothing else.
set -euo pipefail
gpuinfo=${1:-$(dirname "${BASH_SOURCE[0]}")/../build/gpuinfo}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
dpkg --listfiles intel-opencl-icd | grep 'libigdrcl.so$' >"$work/intel.icd"
export OCL_ICD_VENDORS=$work NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp
# The driver would record every buffer in a file, and this chip has double precision only emulated.
export AUBDumpCaptureFileName=/dev/null OverrideDefaultFP64Settings=1 IGC_EnableDPEmulation=1

compiles() {
  local ids
  ids=$({ "$gpuinfo" "$@" --api opencl --timeout 10m --quiet --format prometheus || true; } |
    sed -n 's/^gpuinfo_findings.*id="\([^"]*\)",severity="error".*/\1/p' | sort -u | paste -s)
  echo "$*: $ids"
  [[ $ids == wrong-result || $ids == memory-error ]]
}

"$gpuinfo" list --api opencl | grep Intel
for phase in fp32 fp64 int local alu half special warp sram memory power; do
  compiles stress --phase "$phase" --memory 4M --duration 0.1
done
compiles bench latency
compiles bench compute
for window in {3..15..2}; do
  for type in u8 u16 f32; do compiles bench median --size 64x64 --window "$window" --type "$type"; done
done
echo "Intel's driver lists its device, and compiles every kernel"
