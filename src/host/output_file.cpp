#include "host/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

#include "base/errors.hpp"
#include "host/draft_file.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// /dev/stdout may lead to a regular file that the shell holds open; replacing it would lose text.
bool is_stream(const std::string& path) {
  struct stat status {};
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/"))
    return true;
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

/// Whether a file that cannot be replaced for this reason may still be written: it is a mount
/// point, or its folder is another user's or read-only.
bool can_only_be_overwritten(const std::string& target, int error) {
  const bool refused =
      error == EBUSY || error == EXDEV || error == EACCES || error == EPERM || error == EROFS;
  return refused && access(target.c_str(), W_OK) == 0;
}

/// The space is reserved first, so that a full disk leaves the old text.
bool overwrite(const std::string& target, std::string_view text) {
  const auto size = static_cast<off_t>(text.size());
  Descriptor file(open(target.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  if (!file || !reserve_space(file.get(), text.size())) return false;
  return write_all(file.get(), text) && ftruncate(file.get(), size) == 0 &&
         fsync(file.get()) == 0 && file.close();
}

/// Returns 0, or the reason that it failed.
int replace_file(const std::string& target, std::string_view text) {
  DraftFile draft(target);
  const bool replaced = draft && write_all(draft.descriptor(), text) && draft.commit();
  return replaced ? 0 : errno;
}

}  // namespace

std::string describe_write_error(int error) {
  return error == EINTR ? "no reader took the output in time" : std::strerror(error);
}

void cannot_write(const std::string& path, int error) {
  throw UsageError("cannot write '" + path + "': " + describe_write_error(error));
}

void check_writable(const std::string& path) {
  if (path == "-")
    throw UsageError("'-' means stdout only for --output; give a file name, or /dev/stdout");
  if (path.empty()) cannot_write(path, ENOENT);
  if (is_folder(path) || path.ends_with('/')) cannot_write(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && (errno != ENOENT || is_stream(path)))
    cannot_write(path, errno);
  if (is_stream(path)) return;
  const DraftFile draft(path);
  if (const int error = errno; !draft && !can_only_be_overwritten(path, error))
    cannot_write(path, error);
}

void check_replaceable(const std::string& path) {
  constexpr uint64_t kMountRoot = 0x2000;  // STATX_ATTR_MOUNT_ROOT, which older headers lack.
  if (path == "-" || is_stream(path)) throw UsageError("'" + path + "' is not a regular file");
  check_writable(path);
  if (struct statx status{}; statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
                             (status.stx_attributes & kMountRoot) != 0)
    throw UsageError("'" + path +
                     "' is a mount point, so it cannot be replaced; mount its folder instead");
}

void save_file(const std::string& path, std::string_view text) {
  if (is_stream(path)) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
    if (!file || (!write_all(file.get(), text) && errno != EPIPE) || !file.close())
      cannot_write(path, errno);
    return;
  }
  const int error = replace_file(path, text);
  if (error == 0) return;
  if (!can_only_be_overwritten(path, error)) cannot_write(path, error);
  if (!overwrite(path, text)) cannot_write(path, errno);
}

}  // namespace gpuinfo
