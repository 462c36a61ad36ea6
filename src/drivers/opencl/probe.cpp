#include "drivers/probe.hpp"

#include <fmt/format.h>

#include "drivers/opencl/identity.hpp"
#include "drivers/opencl/properties.hpp"

namespace gpuinfo::opencl {
namespace {

/// Asks one platform or device, naming each query as a stage.
template <typename Function, typename Handle>
auto make_ask(const Function& function, Handle handle, ProbeSink& sink) {
  return [&function, handle, &sink](cl_uint id, const char* name) {
    sink.stage(fmt::format("{}({})", function.name, name));
    return query(function, handle, id);
  };
}

#define N GPUINFO_NAMED

void ask_properties(const Ask& ask, const Support& support,
                    const std::vector<PropertyGroup>& groups,
                    const std::function<void(const Property&)>& receive) {
  for (const PropertyGroup& group : groups) {
    for (const PropertyRow& row : group.rows) {
      if (!support.meets(row.condition)) continue;
      receive(make_property(row.name, row.label, group.title,
                            decode(ask(row.id, row.name), row.layout)));
    }
  }
}

void describe_device(const Driver& driver, const ApiDevice& seen, Detail detail, ProbeSink& sink) {
  const auto device = reinterpret_cast<cl_device_id>(seen.handle);
  const Ask ask = make_ask(driver.clGetDeviceInfo, device, sink);
  const auto receive = [&](const Property& property) { sink.device_property(seen.id(), property); };
  const Support support(ask(N(CL_DEVICE_VERSION)), ask(N(CL_DEVICE_EXTENSIONS)));
  ask_properties(ask, support, device_properties(), receive);
  ask_properties(ask, support, vendor_device_properties(), receive);
  if (detail == Detail::image_formats &&
      ask(N(CL_DEVICE_IMAGE_SUPPORT)).number().value_or(0) != 0) {
    std::ranges::for_each(
        image_formats(driver, device, [&](std::string_view name) { sink.stage(name); }), receive);
  }
}

/// Sends the platform and the identity of each of its devices, which it adds to `devices`.
void list_platform(const Driver& driver, ApiPlatform& seen, std::vector<ApiDevice>& devices,
                   ProbeSink& sink) {
  const auto platform = reinterpret_cast<cl_platform_id>(seen.handle);
  const Ask ask = make_ask(driver.clGetPlatformInfo, platform, sink);
  seen.name = ask(N(CL_PLATFORM_NAME)).text();
  seen.vendor = ask(N(CL_PLATFORM_VENDOR)).text();
  seen.version = ask(N(CL_PLATFORM_VERSION)).text();
  sink.platform(seen);
  std::vector<cl_device_id> handles;
  try {
    sink.stage("clGetDeviceIDs");
    handles = driver.devices(platform);
    seen.device_count = static_cast<int>(handles.size());
  } catch (const DriverError& error) {
    seen.failure = error.failure;
  }
  for (size_t i = 0; i < handles.size(); ++i) {
    ApiDevice device{.platform = seen.index,
                     .ordinal = static_cast<int>(i),
                     .handle = reinterpret_cast<uint64_t>(handles[i])};
    const Ask ask_device = make_ask(driver.clGetDeviceInfo, handles[i], sink);
    identify(ask_device, device);
    seen.shares_with_opengl |=
        contains(ask_device(N(CL_DEVICE_EXTENSIONS)).bytes, "cl_khr_gl_sharing");
    sink.device(devices.emplace_back(device));
  }
  sink.platform(seen);
}

}  // namespace
}  // namespace gpuinfo::opencl

void gpuinfo::probe_opencl(const std::optional<std::string>& vendor, Detail detail,
                           ProbeSink& sink) {
  using namespace opencl;
  const StageSink stage = [&](std::string_view name) { sink.stage(name); };
  Driver driver(vendor, stage);
  sink.loaded(driver.path);

  // The order of the platforms is sent first. It determines the ids, even if a driver crashes at
  // the next query.
  std::vector<ApiPlatform> platforms;
  for (cl_platform_id platform : driver.platforms(stage)) {
    platforms.push_back({.index = static_cast<int>(platforms.size()),
                         .library = library_of(platform),
                         .handle = reinterpret_cast<uint64_t>(platform)});
  }
  for (const ApiPlatform& platform : platforms) sink.platform(platform);

  std::vector<ApiDevice> devices;
  for (ApiPlatform& platform : platforms) list_platform(driver, platform, devices, sink);
  if (detail < Detail::properties) return;

  for (const ApiPlatform& platform : platforms) {
    const Ask ask =
        make_ask(driver.clGetPlatformInfo, reinterpret_cast<cl_platform_id>(platform.handle), sink);
    ask_properties(
        ask, {ask(N(CL_PLATFORM_VERSION)), ask(N(CL_PLATFORM_EXTENSIONS))}, platform_properties(),
        [&](const Property& property) { sink.platform_property(platform.index, property); });
  }
  for (const ApiDevice& device : devices) describe_device(driver, device, detail, sink);
}

#undef N
