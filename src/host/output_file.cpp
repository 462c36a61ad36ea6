#include "host/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "base/errors.hpp"
#include "host/descriptor.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

[[noreturn]] void cannot_write(const std::string& path, int error) {
  throw UsageError("cannot write '" + path + "': " + describe_write_error(error));
}

/// /dev/stdout may lead to a regular file that the shell holds open; replacing it would lose text.
bool is_stream(const std::string& path) {
  struct stat status {};
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/"))
    return true;
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

/// Where a link leads, even if nothing is there yet.
std::string link_target(const std::string& path) {
  std::filesystem::path target = path;
  std::error_code error;
  for (int hops = 0; std::filesystem::is_symlink(target, error); ++hops) {
    if (hops == 40) cannot_write(path, ELOOP);
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  }
  return target;
}

/// A hidden file beside the target, removed unless it takes the target's place.
struct Draft {
  explicit Draft(const std::string& target)
      : path(parent_folder(target) + "/.gpuinfo-XXXXXX"), file(mkostemp(path.data(), O_CLOEXEC)) {}
  Draft(const Draft&) = delete;
  ~Draft() { unlink(path.c_str()); }

  std::string path;
  Descriptor file;
};

mode_t mode_for(const std::string& target) {
  if (struct stat status{}; stat(target.c_str(), &status) == 0) return status.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

/// Whether a file that cannot be replaced for this reason may still be written: it is a mount of
/// its own, or its folder is another user's or read-only.
bool can_only_be_overwritten(const std::string& target, int error) {
  const bool refused =
      error == EBUSY || error == EXDEV || error == EACCES || error == EPERM || error == EROFS;
  return refused && access(target.c_str(), W_OK) == 0;
}

/// The room is reserved first, so that a full disk leaves the old text.
bool overwrite(const std::string& target, std::string_view text) {
  const auto size = static_cast<off_t>(text.size());
  Descriptor file(open(target.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return false;
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    return false;
  return write_all(file.get(), text) && ftruncate(file.get(), size) == 0 &&
         fsync(file.get()) == 0 && file.close();
}

/// Returns 0, or the reason that it failed.
int replace_file(const std::string& target, std::string_view text) {
  Draft draft(target);
  if (draft.file) fchmod(draft.file.get(), mode_for(target));
  const bool replaced = draft.file && write_all(draft.file.get(), text) &&
                        fsync(draft.file.get()) == 0 && draft.file.close() &&
                        rename(draft.path.c_str(), target.c_str()) == 0;
  return replaced ? 0 : errno;
}

}  // namespace

std::string describe_write_error(int error) {
  return error == EINTR ? "nothing read it in time" : std::strerror(error);
}

void check_writable(const std::string& path) {
  if (path == "-") throw UsageError("'-' is stdout only for --output; name a file, or /dev/stdout");
  if (path.empty()) cannot_write(path, ENOENT);
  if (is_folder(path) || path.ends_with('/')) cannot_write(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && (errno != ENOENT || is_stream(path)))
    cannot_write(path, errno);
  if (is_stream(path)) return;
  const std::string target = link_target(path);
  const Draft draft(target);
  if (const int error = errno; !draft.file && !can_only_be_overwritten(target, error))
    cannot_write(path, error);
}

void save_file(const std::string& path, std::string_view text) {
  if (is_stream(path)) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
    if (!file || (!write_all(file.get(), text) && errno != EPIPE) || !file.close())
      cannot_write(path, errno);
    return;
  }
  const std::string target = link_target(path);
  const int error = replace_file(target, text);
  if (error == 0) return;
  if (!can_only_be_overwritten(target, error)) cannot_write(path, error);
  if (!overwrite(target, text)) cannot_write(path, errno);
}

}  // namespace gpuinfo
