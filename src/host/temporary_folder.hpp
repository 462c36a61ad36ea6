#pragma once

#include <cstdlib>
#include <filesystem>

namespace gpuinfo {

/// A private folder that is removed with all it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& purpose) {
    std::error_code error;
    path_ = std::filesystem::temp_directory_path(error) / ("gpuinfo-" + purpose + "-XXXXXX");
    if (error || !mkdtemp(path_.data())) path_.clear();
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  }

  /// Empty if none could be made.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace gpuinfo
