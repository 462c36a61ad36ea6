#include "host/pocl_cache.hpp"

#include <unistd.h>

#include <cstdlib>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

constexpr const char* kCacheVariable = "POCL_CACHE_DIR";

std::string usual_pocl_cache() {
  const std::string caches = environment_variable("XDG_CACHE_HOME").value_or("");
  if (!caches.empty()) return caches + "/pocl/kcache";
  const auto home = environment_variable("HOME");
  return home ? *home + "/.cache/pocl/kcache" : "/tmp/pocl/kcache";
}

bool can_make_files_in(std::string folder) {
  while (!path_exists(folder) && folder != parent_folder(folder)) folder = parent_folder(folder);
  return is_folder(folder) && access(folder.c_str(), W_OK | X_OK) == 0;
}

}  // namespace

TemporaryPoclCache::TemporaryPoclCache() {
  const std::string usual = usual_pocl_cache();
  if (environment_variable(kCacheVariable) || can_make_files_in(usual)) return;
  if (folder_.emplace("pocl").path().empty()) return;
  setenv(kCacheVariable, folder_->path().c_str(), 1);
  replaced_ = usual;
}

TemporaryPoclCache::~TemporaryPoclCache() {
  if (replaced_) unsetenv(kCacheVariable);
}

}  // namespace gpuinfo
