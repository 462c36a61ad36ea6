Name:           gpuinfo
Version:        0.2.0
Release:        1%{?dist}
Summary:        List, diagnose, stress and benchmark OpenCL and CUDA devices
License:        MIT
Source0:        gpuinfo-%{version}.tar.gz
BuildRequires:  cmake make gcc-c++ clang libstdc++-static cli11-devel fmt-devel json-devel opencl-headers
BuildRequires:  tomlplusplus-devel utf8cpp-devel utf8proc-devel
Recommends:     ocl-icd procps-ng

%global debug_package %{nil}

%description
gpuinfo explains a broken GPU stack, probes memory mappings and allocation
limits, stresses every device with verified results, and benchmarks it.
It opens drivers at run time, so it needs none to start.

%prep
%setup -q

%build
cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix} -DGPUINFO_TESTS=OFF
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build --strip

%files
%license LICENSE
%{_bindir}/gpuinfo
%{_datadir}/gpuinfo
%{_datadir}/doc/gpuinfo
%{_datadir}/bash-completion/completions/gpuinfo
%{_datadir}/zsh/site-functions/_gpuinfo
%{_datadir}/fish/vendor_completions.d/gpuinfo.fish
%{_mandir}/man1/gpuinfo*.1*
