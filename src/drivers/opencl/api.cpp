#include "drivers/opencl/api.hpp"

namespace gpuinfo::opencl {
namespace {

constexpr cl_uint kMostObjects = 1024;

/// Every object of an installable driver starts with a pointer to its dispatch table.
const cl_icd_dispatch* dispatch_of(cl_platform_id platform) {
  return *reinterpret_cast<const cl_icd_dispatch* const*>(platform);
}

void* find_platform_lister(const Library& library) {
  constexpr const char* kName = "clIcdGetPlatformIDsKHR";
  const auto look_up =
      reinterpret_cast<void* (*)(const char*)>(library.find("clGetExtensionFunctionAddress"));
  void* lister = look_up ? look_up(kName) : nullptr;
  return lister ? lister : library.find(kName);
}

template <typename Handle, typename Function, typename... Keys>
std::vector<Handle> list_objects(const Function& function, int none, Keys... keys) {
  cl_uint count = 0;
  const int status = function(keys..., 0, nullptr, &count);
  if (status == none) return {};
  function.check(status);
  std::vector<Handle> handles(std::min(count, kMostObjects));
  if (!handles.empty())
    function.must(keys..., static_cast<cl_uint>(handles.size()), handles.data(), nullptr);
  std::erase(handles, nullptr);
  return handles;
}

}  // namespace

Driver::Driver(const std::optional<std::string>& vendor, const StageSink& stage)
    : without_loader_(vendor.has_value()) {
  stage("dlopen");
  const Library library(vendor.value_or("libOpenCL.so.1"));
  path = library.path();
  if (without_loader_) {
    stage("clGetExtensionFunctionAddress");
    list_platforms_.name = "clIcdGetPlatformIDsKHR";
    list_platforms_.bind(find_platform_lister(library));
    return;
  }
  list_platforms_.bind(library.find(list_platforms_.name));
#define GPUINFO_BIND(name) name.bind(library.find(#name));
  GPUINFO_OPENCL_FUNCTIONS(GPUINFO_BIND)
#undef GPUINFO_BIND
}

std::vector<cl_platform_id> Driver::platforms(const StageSink& stage) {
  stage(list_platforms_.name);
  auto found = list_objects<cl_platform_id>(list_platforms_, CL_PLATFORM_NOT_FOUND_KHR);
  if (without_loader_ && !found.empty()) {
    const cl_icd_dispatch* dispatch = dispatch_of(found.front());
#define GPUINFO_BIND(name) name.bind(reinterpret_cast<void*>(dispatch->name));
    GPUINFO_OPENCL_FUNCTIONS(GPUINFO_BIND)
#undef GPUINFO_BIND
  }
  return found;
}

std::vector<cl_device_id> Driver::devices(cl_platform_id platform) const {
  return list_objects<cl_device_id>(clGetDeviceIDs, CL_DEVICE_NOT_FOUND, platform,
                                    CL_DEVICE_TYPE_ALL);
}

std::string library_of(cl_platform_id platform) {
  const cl_icd_dispatch* dispatch = dispatch_of(platform);
  const std::string library = library_containing(dispatch);
  // Some drivers build the table on the heap; its functions are still theirs.
  return library.empty() && dispatch
             ? library_containing(reinterpret_cast<void*>(dispatch->clGetDeviceIDs))
             : library;
}

std::optional<uint64_t> Reply::number() const {
  if (bytes.size() == sizeof(uint32_t)) return items<uint32_t>().front();
  if (bytes.size() == sizeof(uint64_t)) return items<uint64_t>().front();
  return std::nullopt;
}

Support::Support(const Reply& version_text, const Reply& extension_list)
    : extensions(split(extension_list.text().value_or(""), " ")) {
  const Strings words = split(version_text.text().value_or(""), " ");
  version = words.size() > 1 && words[0] == "OpenCL" ? words[1] : "1.0";
}

bool Support::meets(std::string_view condition) const {
  return std::ranges::any_of(split(condition, " "), [this](const std::string& need) {
    return need.starts_with("cl_") ? std::ranges::count(extensions, need) > 0 : version >= need;
  });
}

Support device_support(const Driver& driver, cl_device_id device) {
  return {query(driver.clGetDeviceInfo, device, CL_DEVICE_VERSION),
          query(driver.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS)};
}

}  // namespace gpuinfo::opencl
