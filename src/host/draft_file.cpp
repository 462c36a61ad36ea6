#include "host/draft_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "base/errors.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// Where a link leads, even if nothing is there yet.
std::string behind_links(const std::string& path) {
  std::filesystem::path target = path;
  std::error_code error;
  for (int hops = 0; std::filesystem::is_symlink(target, error); ++hops) {
    if (hops == 40) cannot_write_file(path, ELOOP);
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  }
  return target;
}

mode_t mode_to_keep(const std::string& target) {
  if (struct stat status{}; stat(target.c_str(), &status) == 0) return status.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

void cannot_write_file(const std::string& path, int error) {
  throw UsageError("cannot write '" + path + "': " + std::strerror(error));
}

DraftFile::DraftFile(const std::string& path)
    : path_(path),
      target_(behind_links(path)),
      own_path_(parent_folder(target_) + "/.gpuinfo-XXXXXX"),
      file_(mkostemp(own_path_.data(), O_CLOEXEC)) {
  if (!file_) cannot_write_file(path, errno);
}

void DraftFile::reserve(uint64_t bytes) const {
  if (fallocate(file_.get(), 0, 0, static_cast<off_t>(bytes)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    cannot_write_file(path_, errno);
}

void DraftFile::commit() {
  fchmod(file_.get(), mode_to_keep(target_));
  if (fsync(file_.get()) != 0 || !file_.close() || rename(own_path_.c_str(), target_.c_str()) != 0)
    cannot_write_file(path_, errno);
}

}  // namespace gpuinfo
