#pragma once

#include <cstdint>
#include <string>

#include "host/descriptor.hpp"

namespace gpuinfo {

/// A hidden temporary file in the folder of `path`, or of its target if `path` is a link. It is
/// removed unless commit() renames it to that file. Failures return false, with errno set.
class DraftFile {
 public:
  explicit DraftFile(const std::string& path);
  DraftFile(const DraftFile&) = delete;
  ~DraftFile() { unlink(own_path_.c_str()); }

  explicit operator bool() const { return static_cast<bool>(file_); }
  int descriptor() const { return file_.get(); }
  const std::string& own_path() const { return own_path_; }

  bool commit();

 private:
  std::string target_, own_path_;
  Descriptor file_;
};

/// Allocates the space now if the file system can, so that a full disk is noticed before writing.
bool reserve_space(int descriptor, uint64_t bytes);

}  // namespace gpuinfo
