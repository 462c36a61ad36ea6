// An NVML with a few sensors; every other function is missing. lost=G and hidden=G make GPU G
// unreachable. Each sensor is a setting of its own name, and with `rising=NAME` goes up at each
// look. only=G keeps the fault of `sensors` or `gpm_sample` to GPU G. G.NAME sets a sensor of GPU G
// alone, and G.I.NAME one of its MIG instance I.
//   processes=N                       that many compute, from pid 4000000 on
//   compute=PID:MIB[:PERCENT],...     these do; graphics= is the same. @FILE reads the list anew
//   name=, nameless=G                 the model; GPU G hangs when it is asked for it
//   sm=, tensor=, dram=               percentages of GPM, which is not supported without `sm`
#include <cstring>
#include <list>
#include <mutex>
#include <span>
#include <sstream>
#include <utility>

#include "fakes/fake_gpus.hpp"

namespace {

using fake::Gpu;
using Counter = unsigned long long;

Gpu* handle_for(Gpu gpu) {
  static std::list<Gpu> handles;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return &handles.emplace_back(gpu);
}

std::string own_key(const Gpu* gpu, const std::string& name) {
  const std::string own = std::to_string(gpu->number) + "." +
                          (gpu->instance < 0 ? "" : std::to_string(gpu->instance) + ".") + name;
  return fake::settings().contains(own) ? own : name;
}

struct GpmQuery {
  struct Metric {
    unsigned id;
    int status;
    double value;
    std::array<char*, 3> names;
  };
  unsigned version, count;
  Gpu *first, *second;
  std::array<Metric, 64> metrics;
};

struct Process {
  unsigned pid = 0;
  Counter mebibytes = 0;
  unsigned percent = 0;
};

std::vector<Process> processes_on(const Gpu* gpu, const std::string& kind) {
  std::string text = fake::text(own_key(gpu, kind));
  if (text.starts_with('@')) {
    std::ifstream file(text.substr(1));
    text.clear();
    file >> text;
  }
  std::vector<Process> all;
  std::istringstream list(text);
  for (std::string entry; std::getline(list, entry, ',');) {
    Process& one = all.emplace_back();
    std::sscanf(entry.c_str(), "%u:%llu:%u", &one.pid, &one.mebibytes, &one.percent);
  }
  for (unsigned i = 0; kind == "compute" && i < fake::number(own_key(gpu, "processes")); ++i)
    all.push_back({4000000 + i, 1});
  return all;
}

/// In the first version of the struct: a pid and its bytes.
int list_processes(const Gpu* gpu, const std::string& kind, unsigned* count, Counter* entries) {
  if (const int error = fake::enter(kind + "_processes")) return error;
  const auto all = processes_on(gpu, kind);
  if (std::exchange(*count, static_cast<unsigned>(all.size())) < all.size()) return 7;
  for (const Process& one : all) {
    *entries++ = one.pid;
    *entries++ = one.mebibytes << 20;
  }
  return 0;
}

template <typename T>
int sensor(const Gpu* gpu, const char* name, long usual, T* value) {
  static std::atomic<long> looks = 0;
  if (gpu->instance >= 0) return 3;
  const long reading =
      fake::number(own_key(gpu, name), usual) + (fake::text("rising") == name ? looks++ : 0);
  *value = static_cast<T>(reading);
  return fake::number("only", gpu->number) == gpu->number ? fake::enter("sensors") : 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return fake::enter("nvmlInit_v2"); }
int nvmlSystemGetDriverVersion(char* text, unsigned room) {
  return fake::copy_text(fake::text("version", "550.54.14"), text, room);
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  return *count = static_cast<unsigned>(fake::whole_gpus().size()), 0;
}
int nvmlDeviceGetName(Gpu* gpu, char* text, unsigned room) {
  while (gpu->number == fake::number("nameless", -1)) pause();
  return fake::copy_text(fake::text(own_key(gpu, "name"), "Fake GPU"), text, room);
}
int nvmlDeviceGetMinorNumber(Gpu* gpu, unsigned* minor) { return *minor = gpu->number, 0; }
int nvmlDeviceGetTemperature(Gpu* gpu, int, unsigned* value) {
  return sensor(gpu, "temperature", 40 + gpu->number, value);
}
int nvmlDeviceGetTemperatureThreshold(Gpu* gpu, int, unsigned* value) {
  return sensor(gpu, "slowdown", 90, value);
}
int nvmlDeviceGetPowerUsage(Gpu* gpu, unsigned* value) {
  return sensor(gpu, "milliwatts", 70000, value);
}
int nvmlDeviceGetCurrentClocksThrottleReasons(Gpu* gpu, Counter* value) {
  return sensor(gpu, "throttle", 1, value);
}
int nvmlDeviceGetTotalEccErrors(Gpu* gpu, int type, int, Counter* value) {
  return sensor(gpu, type ? "uncorrected" : "corrected", 0, value);
}
int nvmlDeviceGetComputeMode(Gpu* gpu, unsigned* value) {
  return sensor(gpu, "compute_mode", 0, value);
}
int nvmlDeviceGetCurrPcieLinkGeneration(Gpu* gpu, unsigned* value) {
  return sensor(gpu, "generation", 4, value);
}
int nvmlDeviceGetMaxPcieLinkGeneration(Gpu* gpu, unsigned* value) {
  return sensor(gpu, "best_generation", 4, value);
}
int nvmlDeviceGetCurrPcieLinkWidth(Gpu* gpu, unsigned* value) {
  return sensor(gpu, "lanes", 16, value);
}
int nvmlDeviceGetMaxPcieLinkWidth(Gpu* gpu, unsigned* value) {
  return sensor(gpu, "best_lanes", 16, value);
}
int nvmlDeviceGetMaxMigDeviceCount(Gpu*, unsigned* count) { return *count = 7, 0; }
int nvmlEventSetCreate(void** set) { return *set = handle_for({}), 0; }
int nvmlDeviceRegisterEvents(Gpu*, Counter, void*) { return 0; }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu** handle) {
  *handle = handle_for(fake::whole_gpus().at(index));
  if ((*handle)->number == fake::number("lost", -1)) return 15;
  return (*handle)->number == fake::number("hidden", -1)
             ? 4
             : fake::enter("nvmlDeviceGetHandleByIndex_v2");
}

int nvmlDeviceGetUUID(Gpu* gpu, char* text, unsigned room) {
  return fake::copy_text(gpu->uuid_text(), text, room);
}

int nvmlDeviceGetPciInfo_v3(Gpu* gpu, char* info) {
  const unsigned address[] = {0, gpu->bus(), 0};
  std::memcpy(info + 16, address, sizeof address);
  return 0;
}

int nvmlDeviceGetMemoryInfo(Gpu* gpu, Counter* memory) {
  memory[0] = gpu->instance < 0 ? 16ULL << 30 : 2ULL << 30;
  memory[2] = fake::number(own_key(gpu, "used"), 1 << 20);
  for (const char* kind : {"compute", "graphics"}) {
    for (const Process& one : processes_on(gpu, kind)) memory[2] += one.mebibytes << 20;
  }
  memory[1] = memory[0] - memory[2];
  return 0;
}

int nvmlDeviceGetRemappedRows(Gpu* gpu, unsigned*, unsigned*, unsigned* pending, unsigned* failed) {
  sensor(gpu, "remap_failed", 0, failed);
  return sensor(gpu, "remap_pending", 0, pending);
}

int nvmlDeviceGetComputeRunningProcesses(Gpu* gpu, unsigned* count, Counter* entries) {
  return list_processes(gpu, "compute", count, entries);
}

int nvmlDeviceGetGraphicsRunningProcesses(Gpu* gpu, unsigned* count, Counter* entries) {
  return list_processes(gpu, "graphics", count, entries);
}

int nvmlDeviceGetUtilizationRates(Gpu* gpu, unsigned* rates) {
  if (!fake::settings().contains(own_key(gpu, "utilization"))) return 3;
  return sensor(gpu, "utilization", 0, rates);
}

int nvmlDeviceGetEnforcedPowerLimit(Gpu* gpu, unsigned* value) {
  return fake::number("power_limit") == 0 ? 3 : sensor(gpu, "power_limit", 0, value);
}

int nvmlDeviceGetClockInfo(Gpu* gpu, int, unsigned* value) {
  return fake::number("clock") == 0 ? 3 : sensor(gpu, "clock", 0, value);
}

int nvmlDeviceGetProcessUtilization(Gpu* gpu, Counter* samples, unsigned* count, Counter since) {
  if (gpu->instance >= 0) return 3;
  *count = 0;
  for (const Process& one : processes_on(gpu, "compute")) {
    if (one.percent > 0)
      std::ranges::copy(std::array<Counter, 4>{one.pid, since + 1, one.percent},
                        samples + size_t{4} * (*count)++);
  }
  return *count > 0 ? 0 : 6;
}

int nvmlDeviceGetGpuInstanceId(Gpu* gpu, unsigned* id) { return *id = gpu->instance, 0; }
int nvmlGpmSampleAlloc(Gpu** sample) { return *sample = handle_for({}), 0; }
int nvmlGpmSampleGet(Gpu* gpu, Gpu* sample) {
  if (fake::number("only", gpu->number) == gpu->number) fake::enter("gpm_sample");
  return *sample = *gpu, fake::settings().contains(own_key(gpu, "sm")) ? 0 : 3;
}
int nvmlGpmMigSampleGet(Gpu* gpu, unsigned id, Gpu* sample) {
  Gpu instance{gpu->number, static_cast<int>(id)};
  return nvmlGpmSampleGet(&instance, sample);
}

int nvmlGpmMetricsGet(GpmQuery* query) {
  const std::map<unsigned, std::string> names = {
      {2, "sm"},       {5, "tensor"},     {10, "dram"},     {20, "pcie_tx"},
      {21, "pcie_rx"}, {60, "nvlink_rx"}, {61, "nvlink_tx"}};
  for (auto& metric : std::span(query->metrics.data(), query->count)) {
    const long value = fake::number(own_key(query->second, names.at(metric.id)), -1);
    metric.status = value < 0 ? 3 : 0;
    metric.value = static_cast<double>(value);
  }
  return 0;
}

int nvmlDeviceGetMigMode(Gpu* gpu, unsigned* current, unsigned* pending) {
  *current = *pending = gpu->number == 0 && fake::number("mig", -1) >= 0;
  return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(Gpu* gpu, unsigned slot, Gpu** instance) {
  *instance = handle_for({gpu->number, static_cast<int>(slot)});
  return slot < fake::number("mig") ? 0 : 6;
}

/// xid=N delivers that event once.
int nvmlEventSetWait_v2(void*, Counter* event, unsigned) {
  static std::atomic<bool> delivered = false;
  if (delivered.exchange(true) || fake::number("xid") == 0) return 10;
  event[1] = 8;
  event[2] = fake::number("xid");
  return 0;
}

}  // extern "C"
