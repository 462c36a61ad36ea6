#pragma once

#include <optional>
#include <string>

#include "host/temporary_folder.hpp"

namespace gpuinfo {

/// PoCL offers no device when it cannot write its cache, as under a read-only home. While this
/// lives, new workers get a temporary one in that case. A POCL_CACHE_DIR that is set is left alone.
class TemporaryPoclCache {
 public:
  TemporaryPoclCache();
  ~TemporaryPoclCache();
  TemporaryPoclCache(const TemporaryPoclCache&) = delete;
  TemporaryPoclCache& operator=(const TemporaryPoclCache&) = delete;

  /// The folder that cannot be written, if a temporary one is used in its place.
  const std::optional<std::string>& replaced() const { return replaced_; }

 private:
  std::optional<std::string> replaced_;
  std::optional<TemporaryFolder> folder_;
};

}  // namespace gpuinfo
