#!/usr/bin/env bash
# fuzz.sh [SECONDS [PARSER...]]: fuzzes those parsers, or each one, for that long (default 180).
# Needs clang's libFuzzer.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cmake -S . -B build-fuzz -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS_DEBUG='-gline-tables-only -fsanitize=fuzzer-no-link' -DGPUINFO_SANITIZE=ON
cmake --build build-fuzz --target fuzz_parsers --parallel "$(nproc)"
seeds=$PWD/tests/fuzz/seeds
cd build-fuzz
mkdir -p corpus/{smaps,elf,gpu-code,ld-cache,script,errors,icd,option,report,protocol,struct,npy,config,snapshot,log,hosts,proc,ptx}
head -60 /proc/self/smaps >corpus/smaps/seed
cp /bin/true corpus/elf/seed
head -c 4096 /etc/ld.so.cache >corpus/ld-cache/seed
printf '#!/usr/bin/env python3\nimport a.b, c\nfrom d import e\n' >corpus/script/seed
printf '.version 8.7\n.target sm_90a\n' >corpus/gpu-code/ptx
printf 'CCOB\2\0\1\0' >corpus/gpu-code/compressed
printf '__CLANG_OFFLOAD_BUNDLE__' >corpus/gpu-code/bundle
if command -v nvcc >/dev/null; then
  for kind in fatbin cubin; do nvcc "-$kind" "$seeds/../../programs/launch.cu" -o "corpus/gpu-code/$kind"; done
  nvcc -shared -cudart none -Xcompiler -fPIC "$seeds/../../programs/launch.cu" -o corpus/elf/cuda
fi
cp "$seeds/report.json" corpus/report/
cp "$seeds"/../../released/*-snapshot.json corpus/snapshot/
printf '\377\376l\0i\0b\0\r\0\n\0' >corpus/icd/seed
echo '[ 12.5] NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed to 0x1 (GPU Reset Required)' >corpus/log/seed
echo '[rank1]: RuntimeError: CUDA error: out of memory (cudaError 2)' >corpus/errors/seed
printf '[check]\nname = "é"\nmin = [1.5e3, 0x10, true]\nat = 2026-01-02T03:04:05Z\nlevel = sweep\n' >corpus/config/seed
printf 'NodeName=gpu[01-04,7] Gres=gpu:8\nuser@node5 slots=8\n[rack]\nnode[1:3]\n' >corpus/hosts/seed
printf '0::/system.slice/slurmstepd.scope/job_12/step_0\ndrm-client-id:\t7\ndrm-memory-vram:\t8 KiB\n' >corpus/proc/seed
printf '.param .u64 x\nx=4KiB\n.target sm_90\n.global .b8 a[2] = {1, 2};\nld.param.u64 r, [x];\n' >corpus/ptx/seed
echo 'stress.fp32.bytes=1.5G' >corpus/option/seed
echo '["stage",0,"cuInit"]' >corpus/protocol/seed
echo 'typedef struct S { int a, b[2]; union { char c; }; /* d */ } T;' >corpus/struct/seed
printf "\x93NUMPY\1\0\x46\0%-69s\n12345678" "{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (2,)}" >corpus/npy/seed

parsers=("${@:2}")
((${#parsers[@]} > 0)) || parsers=(corpus/*)
# shellcheck disable=SC2016 # The inner shell expands these.
basename -a "${parsers[@]}" | xargs -n 1 -P "$(nproc)" bash -c \
  'PARSER=$1 tests/fuzz_parsers -max_total_time="$0" "corpus/$1" >"$1.log" 2>&1 && echo "$1: $(tail -1 "$1.log")" ||
     { tail -40 "$1.log"; exit 1; }' "${1:-180}"
