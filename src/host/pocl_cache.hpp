#pragma once

#include <optional>
#include <string>

#include "host/temporary_folder.hpp"

namespace gpuinfo {

/// PoCL offers no device when it cannot write its cache, as under a read-only home. In that case,
/// new workers use a temporary cache while this object exists. A POCL_CACHE_DIR that is set is left
/// alone.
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
