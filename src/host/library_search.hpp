#pragma once

#include "host/elf.hpp"

namespace gpuinfo {

struct LibraryCopy {
  std::string path;
  std::string real_path;
  bool from_library_path = false;  ///< Found through LD_LIBRARY_PATH.
  std::optional<ElfFacts> elf;

  /// Whether the distribution put it there.
  bool of_system() const;
  /// What follows ".so." in the real name, if that is more than one number: "580.178.04".
  std::optional<std::string> version() const;
};

/// Each distinct file that a name could mean, in the order that the dynamic linker tries them.
std::vector<LibraryCopy> find_library(const std::string& name);

}  // namespace gpuinfo
