#include <fmt/format.h>

#include "drivers/cuda/api.hpp"
#include "inventory/job/jobs.hpp"
#include "process/crash_reporting.hpp"
#include "telemetry/nvml/probe.hpp"

namespace gpuinfo {
namespace {

std::optional<std::string> cuda_version() {
  int number = 0;
  if (cuda::Driver([](std::string_view) {}).cuDriverGetVersion(&number) != 0) return std::nullopt;
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

class SendingSink final : public ProbeSink {
 public:
  explicit SendingSink(Channel& channel) : channel_(channel) {}

  void stage(std::string_view name) override { channel_.stage(name); }
  void loaded(const std::string& path) override { channel_.send(probe_messages::kLoaded, path); }
  void platform(const ApiPlatform& platform) override {
    channel_.send(probe_messages::kPlatform, platform);
  }
  void device(const ApiDevice& device) override {
    ApiDevice sent = device;
    if (device.api == Api::cuda) sent.driver_version = cuda_version();
    channel_.send(probe_messages::kDevice, sent);
  }
  void platform_property(int platform, const Property& property) override {
    channel_.send(probe_messages::kPlatformProperty, {platform, property});
  }
  void device_property(const std::string& id, const Property& property) override {
    channel_.send(probe_messages::kDeviceProperty, {id, property});
  }

  void side_by_side(int count, const std::function<void(int)>& work) override {
    channel_.side_by_side(count, work);
  }

 private:
  Channel& channel_;
};

}  // namespace

void probe_job(const ProbeRequest& request, Channel& channel) {
  SendingSink sink(channel);
  try {
    switch (request.api) {
      case Api::cuda: return probe_cuda(request.detail, sink);
      case Api::nvml: return probe_nvml(request.only_gpu, request.detail, sink);
      case Api::opencl: probe_opencl(request.vendor, request.detail, sink);
    }
    if (!request.exits) return;
    channel.send(probe_messages::kExiting);
    exit_through_handlers();
  } catch (const LoadError& error) {
    channel.send(probe_messages::kLoadError, error.what());
  } catch (const DriverError& error) {
    channel.send(probe_messages::kFailure, error.failure);
  }
}

}  // namespace gpuinfo
