#pragma once

#include <string>

#include "host/descriptor.hpp"

namespace gpuinfo {

/// A hidden file beside `path`, which is removed unless it takes that file's place.
class DraftFile {
 public:
  /// All three throw UsageError.
  explicit DraftFile(const std::string& path);
  /// Takes the space now, where the file system can, so that a full disk is found before any work.
  void reserve(uint64_t bytes) const;
  void commit();

  DraftFile(const DraftFile&) = delete;
  ~DraftFile() { unlink(own_path_.c_str()); }

  int descriptor() const { return file_.get(); }
  const std::string& own_path() const { return own_path_; }

 private:
  std::string path_, target_, own_path_;
  Descriptor file_;
};

/// Throws UsageError.
[[noreturn]] void cannot_write_file(const std::string& path, int error);

}  // namespace gpuinfo
