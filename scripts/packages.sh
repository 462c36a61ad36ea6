# shellcheck shell=bash
# Sourced by the other scripts: which packages they need, and how to get them.

build_packages=(cmake make g++ clang libcli11-dev libfmt-dev nlohmann-json3-dev opencl-c-headers)
run_packages=(ocl-icd-libopencl1 pocl-opencl-icd)
test_packages=(catch2 libvalijson-dev clinfo oclgrind mesa-opencl-icd mandoc zsh fish tmux procps
  python3-junitparser)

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

install_for_running() { install_missing "${build_packages[@]}" "${run_packages[@]}"; }
install_for_testing() { install_missing "${build_packages[@]}" "${run_packages[@]}" "${test_packages[@]}"; }
