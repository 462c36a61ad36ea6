// Which releases of CUDA, PTX and NVIDIA's driver go together.
#pragma once

#include <compare>

#include "base/text.hpp"

namespace gpuinfo {

struct CudaVersion {
  int major = 0, minor = 0;

  /// From "12.8.90", "12.8" or "12".
  static std::optional<CudaVersion> parse(std::string_view text);
  /// The first release that knows a version of PTX, given as 87 for 8.7.
  static CudaVersion of_ptx(int ptx_version);
  /// The latest that a driver such as "580.178.04" is known to support.
  static std::optional<CudaVersion> of_driver(std::string_view driver);

  std::string text() const;
  /// The first branch of the driver that supports it, such as 580, if that is known.
  std::optional<int> first_driver() const;
  /// What a driver must support to run this runtime: from CUDA 11 on, only its major version.
  CudaVersion least_for_runtime() const { return {major, major >= 11 ? 0 : minor}; }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 of a comparison for a pointer.
  auto operator<=>(const CudaVersion&) const = default;
};

/// Whether a compute capability, given as 87 for 8.7, is that of a Jetson's GPU. Thor was 10.1
/// before CUDA 13.
inline bool is_tegra(int capability) {
  return capability == 53 || capability == 62 || capability == 72 || capability == 87 ||
         capability == 101 || capability == 110;
}

}  // namespace gpuinfo
