#!/usr/bin/env bash
# Runs clang-format, shellcheck and clang-tidy over all code. Needs the tree that test.sh builds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

install_missing clang-format clang-tidy shellcheck
git ls-files -z '*.cpp' '*.hpp' '*.cl' '*.h' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' '*.bash' '*.nhc' .ci/run | xargs -0 shellcheck -x
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build-dev/compile_commands.json | sort -ru |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p build-dev --config-file .clang-tidy \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
