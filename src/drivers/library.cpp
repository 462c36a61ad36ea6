#include "drivers/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <exception>
#include <utility>

namespace gpuinfo {
namespace {

thread_local std::optional<CallFailure> deferred_failure;

}  // namespace

Library::Library(const std::string& name)
    : handle_(name.empty() ? nullptr : dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (!handle_) throw LoadError(name.empty() ? "the library name is empty" : dlerror());
}

void* Library::find(const char* symbol) const { return dlsym(handle_, symbol); }

std::string Library::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

std::string library_containing(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname ? info.dli_fname : "";
}

void defer_failure(const CallFailure& failure) {
  // Cleaning up after a refused allocation may repeat the refusal.
  if (std::uncaught_exceptions() > 0 && failure.out_of_memory()) return;
  if (!deferred_failure) deferred_failure = failure;
}

std::optional<CallFailure> take_deferred_failure() { return std::exchange(deferred_failure, {}); }

}  // namespace gpuinfo
