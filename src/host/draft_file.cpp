#include "host/draft_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// Where a link leads, even if nothing is there yet. Empty for a loop.
std::string link_target(const std::string& path) {
  std::filesystem::path target = path;
  std::error_code error;
  for (int hops = 0; std::filesystem::is_symlink(target, error); ++hops) {
    if (hops == 40) return "";
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  }
  return target;
}

mode_t mode_for(const std::string& target) {
  if (struct stat status{}; stat(target.c_str(), &status) == 0) return status.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

DraftFile::DraftFile(const std::string& path)
    : target_(link_target(path)),
      own_path_(parent_folder(target_) + "/.gpuinfo-XXXXXX"),
      file_(target_.empty() ? -1 : mkostemp(own_path_.data(), O_CLOEXEC)) {
  if (target_.empty()) errno = ELOOP;
}

bool DraftFile::commit() {
  fchmod(file_.get(), mode_for(target_));
  return fsync(file_.get()) == 0 && file_.close() &&
         rename(own_path_.c_str(), target_.c_str()) == 0;
}

bool reserve_space(int descriptor, uint64_t bytes) {
  return fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes)) == 0 ||
         (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
}

}  // namespace gpuinfo
