#include "telemetry/nvml/probe.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/pci_address.hpp"
#include "base/units.hpp"
#include "telemetry/nvml/processes.hpp"
#include "telemetry/nvml/properties.hpp"
#include "telemetry/nvml/sensors.hpp"

namespace gpuinfo::nvml {
namespace {

constexpr unsigned kMostDevices = 256, kMostInstances = 64;

void identify(Gpu& gpu, ApiDevice& seen) {
  const Driver& driver = gpu.driver;
  seen.name = gpu.text(driver.nvmlDeviceGetName);
  seen.uuid = gpu.text(driver.nvmlDeviceGetUUID);
  if (const auto memory = gpu.memory()) seen.memory_bytes = memory->total;

  if (!seen.instance) {
    if (const auto pci = gpu.get<PciInfo>(driver.nvmlDeviceGetPciInfo_v3))
      seen.pci_address = pci_address(pci->domain, pci->bus, pci->device, 0);
    seen.mig_enabled = gpu.one_of<2>(driver.nvmlDeviceGetMigMode, 0).value_or(0) != 0;
    seen.serial = gpu.text(driver.nvmlDeviceGetSerial);
    seen.vbios = gpu.text(driver.nvmlDeviceGetVbiosVersion);
  }
  seen.failure = gpu.lost;
}

void read_gpu(ApiDevice& seen, Gpu& gpu, Detail detail, ProbeSink& sink) {
  const auto send = [&] {
    seen.failure = gpu.lost;
    sink.device(seen);
  };
  if (seen.instance) {
    read_memory_use(gpu, seen.sensors);
  } else {
    read_sensors(gpu, seen.sensors, detail == Detail::health ? Depth::everything : Depth::counters,
                 send);
  }
  ProcessTable table;
  read_processes(gpu, table, seen.sensors);
  send();
  if (detail >= Detail::properties)
    for_each_property(gpu,
                      [&](const Property& property) { sink.device_property(seen.id(), property); });
}

}  // namespace

Started start(const Driver& driver, const StageSink& stage) {
  stage("nvmlInit_v2");
  driver.nvmlInit_v2.must();

  stage("nvmlSystemGetDriverVersion");
  ApiDevice common{.api = Api::nvml, .vendor = "NVIDIA"};
  if (std::array<char, 96> version{};
      driver.nvmlSystemGetDriverVersion(version.data(), version.size()) == 0) {
    common.driver_version = driver_text({version.data(), version.size()});
  }
  stage("nvmlDeviceGetCount_v2");
  unsigned count = 0;
  driver.nvmlDeviceGetCount_v2.must(&count);
  return {common, static_cast<int>(std::min(count, kMostDevices))};
}

std::vector<ListedGpu> list_gpu(const Driver& driver, const ApiDevice& blank, Detail detail,
                                const StageSink& stage,
                                const std::function<void(const ApiDevice&)>& on_named) {
  std::vector<ListedGpu> reached;
  const auto add = [&](ApiDevice seen, Handle handle) {
    Gpu gpu(driver, handle, stage);
    identify(gpu, seen);
    // If the worker dies before a reading, its detail stays empty, and the parent fills in how the
    // worker ended.
    if (!seen.instance && detail == Detail::health)
      seen.sensors = Sensors::without_values({Absence::timed_out});
    seen.sensors.pcie_path = {};        // This comes from sysfs.
    seen.sensors.deferred_errors = {};  // Only AMD counts these.
    on_named(seen);
    return reached.emplace_back(ListedGpu{seen, gpu});
  };
  stage("nvmlDeviceGetHandleByIndex_v2");
  Handle handle = nullptr;
  if (const int status = driver.nvmlDeviceGetHandleByIndex_v2(blank.ordinal, &handle)) {
    ApiDevice lost = blank;
    lost.failure = driver.nvmlDeviceGetHandleByIndex_v2.failure(status);
    lost.sensors.lost = true;
    // "No permission" means that a container or a scheduler hides the GPU on purpose.
    if (status != kNoPermission) on_named(lost);
    return reached;
  }
  auto [whole, gpu] = add(blank, handle);
  const unsigned slots =
      whole.mig_enabled ? gpu.get(driver.nvmlDeviceGetMaxMigDeviceCount).value_or(0) : 0;
  for (unsigned slot = 0; slot < std::min(slots, kMostInstances); ++slot) {
    const auto part = gpu.get<Handle>(driver.nvmlDeviceGetMigDeviceHandleByIndex, slot);
    if (!part) continue;
    ApiDevice instance = blank;
    instance.instance = static_cast<int>(slot);
    instance.pci_address = whole.pci_address;
    add(instance, *part);
  }
  return reached;
}

}  // namespace gpuinfo::nvml

void gpuinfo::probe_nvml(std::optional<int> only_gpu, Detail detail, ProbeSink& sink) {
  using namespace nvml;
  const StageSink stage = [&](std::string_view name) { sink.stage(name); };
  const Driver driver(stage);
  sink.loaded(driver.path);
  const Started started = start(driver, stage);

  std::atomic<int> unnamed = only_gpu ? 1 : started.gpus;
  sink.side_by_side(unnamed, [&](int slot) {
    ApiDevice blank = started.common;
    blank.ordinal = only_gpu.value_or(slot);
    std::vector<ListedGpu> reached = list_gpu(
        driver, blank, detail, stage, [&sink](const ApiDevice& seen) { sink.device(seen); });
    // Reading a sensor may crash the driver or hang while it holds its lock, so first wait briefly
    // until the other GPUs have been identified.
    --unnamed;
    for (const auto end = after(0.5); unnamed > 0 && Clock::now() < end;)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    for (ListedGpu& one : reached) read_gpu(one.seen, one.gpu, detail, sink);
  });
}
