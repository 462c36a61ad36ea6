#pragma once

#include "base/json.hpp"
#include "base/text.hpp"

namespace gpuinfo {

struct ElfFacts {
  bool native = false;       ///< Whether a process like this one can load it.
  std::string architecture;  ///< "32-bit x86".
  Strings needed;            ///< Its dependencies, if it is native.
  GPUINFO_JSON(ElfFacts, native, architecture, needed)
};

struct LibraryCopy {
  std::string path;
  std::string real_path;
  bool from_library_path = false;  ///< Found through LD_LIBRARY_PATH.
  bool of_system = false;          ///< The distribution put it there.
  std::optional<ElfFacts> elf;
  GPUINFO_JSON(LibraryCopy, path, real_path, from_library_path, of_system, elf)

  /// The NVIDIA driver version in the real name, such as "580.178.04". A Jetson and WSL have
  /// libcuda.so.1.1 whatever the driver is, so that name gives nothing.
  std::optional<std::string> version() const {
    const size_t mark = real_path.rfind(".so.");
    const std::string numbers = mark == std::string::npos ? "" : real_path.substr(mark + 4);
    return contains(numbers, ".") && !numbers.starts_with("1.") &&
                   all_digits(replace_all(numbers, ".", ""))
               ? std::optional(numbers)
               : std::nullopt;
  }
};

}  // namespace gpuinfo
