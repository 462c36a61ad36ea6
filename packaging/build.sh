#!/usr/bin/env bash
# build.sh deb|rpm|tarball [x86_64|aarch64]: packages the committed tree into dist/.
# deb needs debhelper, rpm needs rpmbuild, and tarball needs micromamba and a static utf8proc,
# as in Debian's libutf8proc-dev. A tarball for another processor needs that package for it
# (libutf8proc-dev:arm64), and qemu-user-static.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
name=gpuinfo-$(sed -n 's/^project(gpuinfo VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$root/dist"
git -C "$root" archive --prefix "$name/" -o "$work/$name.tar.gz" HEAD
tar -C "$work" -xf "$work/$name.tar.gz"
cd "$work/$name"

build_deb() {
  cp -r packaging/debian .
  DEB_BUILD_OPTIONS=noautodbgsym dpkg-buildpackage --build=binary --no-sign
  cp ../*.deb "$root/dist/"
}

build_rpm() {
  # Off an RPM system, rpmbuild cannot see that the build's dependencies are installed.
  local options=()
  [[ -f /etc/debian_version ]] && options=(--nodeps)
  rpmbuild -bb "${options[@]}" --define "_topdir $work/rpm" --define "_sourcedir $work" packaging/gpuinfo.spec
  cp "$work"/rpm/RPMS/*/*.rpm "$root/dist/"
}

# conda-forge has a current compiler that links against glibc 2.28.
build_tarball() {
  local tools=${TOOLCHAIN:-$work/tools} machine=${1:-$(uname -m)}
  local compiler=$machine-conda-linux-gnu-g++ options=()
  local platform=linux-${machine/x86_64/64} emulator=qemu-$machine-static utf8proc
  # conda-forge's utf8proc is shared only. The system's calls nothing but malloc and free, so it
  # links against any glibc. Its header is copied, to keep the system's other headers out.
  utf8proc=$(cc -print-file-name=libutf8proc.a)
  if [[ $machine != "$(uname -m)" ]]; then
    utf8proc=/usr/lib/$machine-linux-gnu/libutf8proc.a
    command -v "$emulator" >/dev/null || { echo "There is no $emulator; install qemu-user-static." >&2; exit 1; }
  fi
  [[ -f $utf8proc ]] || { echo "There is no libutf8proc.a for $machine; install libutf8proc-dev." >&2; exit 1; }
  install -D /usr/include/utf8proc.h "$work/utf8proc/utf8proc.h"
  [[ -d $tools ]] || micromamba create --yes --prefix "$tools" --channel conda-forge "gxx_$platform" \
    "sysroot_$platform=2.28" clangxx cmake make cli11 fmt nlohmann_json opencl-headers tomlplusplus utfcpp
  export PATH=$tools/bin:$PATH
  if [[ $machine != "$(uname -m)" ]]; then
    # The build runs two programs of its own: the median's generator, and gpuinfo for the man pages.
    emulator+=";-L;$("$compiler" -print-sysroot)"
    emulator+=";-E;LD_LIBRARY_PATH=$(dirname "$("$compiler" -print-file-name=libstdc++.so.6)")"
    options=(-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$machine" "-DCMAKE_CROSSCOMPILING_EMULATOR=$emulator")
  fi
  # The compiler's own specs would add an RPATH, which could change what a driver loads.
  "$compiler" -dumpspecs | sed 's/-rpath [^ }]*//g' >"$work/specs"
  cmake -S . -B build -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_PREFIX_PATH="$tools" \
    -DUTF8PROC_LIBRARY="$utf8proc" -DUTF8PROC_INCLUDE_DIR="$work/utf8proc" \
    -DCMAKE_EXE_LINKER_FLAGS="-specs=$work/specs" -DGPUINFO_TESTS=OFF "${options[@]}"
  cmake --build build --parallel "$(nproc)"
  cmake --install build --strip --prefix "$work/stage/$name"
  cp LICENSE "$work/stage/$name/share/doc/gpuinfo/"
  check_portable "$work/stage/$name/bin/gpuinfo"
  # This toolchain's libraries are not the tested ones. 3 means that the machine has no device.
  [[ $machine != "$(uname -m)" ]] || "$work/stage/$name/bin/gpuinfo" list || (($? == 3))
  tar -C "$work/stage" --owner 0 --group 0 -czf "$root/dist/$name-linux-$machine.tar.gz" "$name"
}

check_portable() {
  local problems
  problems=$(
    readelf -d "$1" | grep -E 'RPATH|RUNPATH|NEEDED' | grep -vE '\[(lib(c|m|dl|pthread|rt)|ld-linux[^.]*)\.so'
    nm -D --defined-only "$1" | grep ' _Z'
    nm -D "$1" | grep -E 'GLIBC_2\.(29|[3-9][0-9])'
  ) || true
  [[ -z $problems ]] || { echo "The binary is not portable: $problems" >&2; exit 1; }
}

case $* in
  deb | rpm) "build_$1" ;;
  tarball | "tarball x86_64" | "tarball aarch64") build_tarball "${2-}" ;;
  *) echo "usage: packaging/build.sh deb|rpm|tarball [x86_64|aarch64]" >&2; exit 2 ;;
esac
ls "$root/dist"
