#pragma once

#include <cstdint>
#include <string>

#include "host/descriptor.hpp"

namespace gpuinfo {

/// A hidden file beside `path`, or beside where that link leads. It is removed unless it takes
/// that file's place. What fails gives false, with errno set.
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

/// Takes the space now, where the file system can, so that a full disk is found first.
bool reserve_space(int descriptor, uint64_t bytes);

}  // namespace gpuinfo
