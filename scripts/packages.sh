# shellcheck shell=bash
# Sourced by the other scripts: which packages they need, and how to get them.

build_packages=(cmake make g++ clang libcli11-dev libfmt-dev nlohmann-json3-dev opencl-c-headers
  libtomlplusplus-dev libutfcpp-dev libutf8proc-dev)
run_packages=(ocl-icd-libopencl1 pocl-opencl-icd)
test_packages=(catch2 libvalijson-dev clinfo oclgrind mesa-opencl-icd mandoc zsh fish tmux procps
  python3-junitparser python3-numpy cmark-gfm libclang-rt-dev zstd)
lint_packages=(clang-format clang-tidy shellcheck mypy)

# Installs those of the named Debian packages that are missing. Elsewhere it only names them.
install_missing() {
  local package missing=() sudo=()
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your equivalents of: $*"
    return
  fi
  for package in "$@"; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "That needs root, and there is no sudo."; return 1; }
    sudo=(sudo)
  fi
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Puts promtool on the PATH. Debian 12 has it only in the package of the Prometheus server, which
# would start a daemon, so that package is unpacked into FOLDER and not installed.
provide_promtool() {
  PATH=$PATH:$1/usr/bin
  if command -v promtool >/dev/null || ! command -v apt-get >/dev/null; then return; fi
  local package=prometheus
  if apt-cache show promtool >/dev/null 2>&1; then package=promtool; fi
  mkdir -p "$1"
  (cd "$1" && apt-get download -qq "$package" && dpkg-deb -x "$package"_*.deb . && rm "$package"_*.deb)
}

# Copies NVIDIA's nvml.h into FOLDER, where micromamba can fetch it. Debian's is too old, and the
# tests that need it skip without it.
provide_nvml_header() {
  if [[ -f $1/nvml.h ]] || ! command -v micromamba >/dev/null; then return; fi
  if micromamba create --yes --quiet --prefix "$1/package" --channel conda-forge --no-deps 'cuda-nvml-dev>=13.2'; then
    cp "$1"/package/targets/*/include/nvml.h "$1"
  else
    echo "nvml.h could not be fetched, so the tests that need it will skip."
  fi
}

# Puts ruff on the PATH. Debian 12 lacks it, so micromamba fetches it into FOLDER.
provide_ruff() {
  PATH=$PATH:$1/bin
  if command -v ruff >/dev/null; then return; fi
  command -v micromamba >/dev/null || { echo "Install ruff, or micromamba to fetch it."; return 1; }
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge --no-deps ruff
}

install_for_linting() { install_missing "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"; }
install_for_running() { install_missing "${build_packages[@]}" "${run_packages[@]}"; }
install_for_testing() { install_missing "${build_packages[@]}" "${run_packages[@]}" "${test_packages[@]}"; }
