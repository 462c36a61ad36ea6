#include "drivers/library.hpp"

#include <dlfcn.h>
#include <link.h>

namespace gpuinfo {

Library::Library(const std::string& name)
    : handle_(name.empty() ? nullptr : dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (!handle_) throw LoadError(name.empty() ? "no library is named" : dlerror());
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

}  // namespace gpuinfo
