// For LD_PRELOAD, as a kernel driver that misbehaves in one of its files. The call is `open`, and
// file=END gives the end of that file's path.
#include <sys/syscall.h>

#include <string_view>

#include "fakes/script.hpp"

extern "C" int wrapped_open(const char* path, int flags, unsigned mode) __asm__("open");

int wrapped_open(const char* path, int flags, unsigned mode) {
  constexpr int kCurrentFolder = -100;  // AT_FDCWD, whose header would declare `open` too.
  if (std::string_view(path).ends_with(fake::text("file"))) fake::enter("open");
  return static_cast<int>(syscall(SYS_openat, kCurrentFolder, path, flags, mode));
}
