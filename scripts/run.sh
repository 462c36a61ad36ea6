#!/usr/bin/env bash
# Installs what is missing, builds gpuinfo and runs it with these arguments.
# Only the report goes to stdout.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

{
  install_for_running
  # clang builds gpuinfo in a quarter less time than GCC.
  [[ -f $root/build/Makefile || -f $root/build/build.ninja ]] ||
    CXX=${CXX:-$(command -v clang++ || true)} cmake -S "$root" -B "$root/build"
  cmake --build "$root/build" --target gpuinfo --parallel "$(nproc)" | sed -u '/Built target/d'
} >&2 </dev/null
exec "$root/build/gpuinfo" "$@"
