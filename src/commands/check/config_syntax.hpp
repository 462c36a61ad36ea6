#pragma once

#include "base/text.hpp"

namespace gpuinfo {

/// A key of a config file, with its values as the command line would give them.
struct ConfigEntry {
  std::string key;  ///< With its tables in front, such as "check.level".
  Strings values;
  size_t line = 0;
};

/// The entries of a TOML text, in its order. Release 0.1 also took values without quotes or
/// brackets, repeated keys and `;` comments, so those are still read. Throws UsageError.
std::vector<ConfigEntry> parse_config(const std::string& text);

}  // namespace gpuinfo
