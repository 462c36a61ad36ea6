#!/usr/bin/env bash
# Checks the layers, and runs clang-format, shellcheck, ruff, mypy and clang-tidy over all code.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

install_for_linting
provide_ruff "$PWD/build-lint/ruff"
cmake --preset dev -B build-lint -DGPUINFO_SINGLE_UNIT=ON >/dev/null
scripts/check-layers.sh
git ls-files -z '*.cpp' '*.hpp' '*.cl' '*.h' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' '*.bash' '*.nhc' .ci/run | xargs -0 shellcheck -x
ruff check --quiet --no-cache --line-length 120 --select E,F,B,I,UP,ANN scripts
mypy --strict --ignore-missing-imports --no-error-summary --cache-dir build-lint/mypy scripts/*.py
# Delayed parsing spares the libraries' unused templates. The largest units start first.
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build-lint/compile_commands.json |
  sort -u | awk '{ print !/Unity/, $0 }' | sort -s -k 1,1 | cut -c 3- |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p build-lint --config-file .clang-tidy \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-fdelayed-template-parsing
