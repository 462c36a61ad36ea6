#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/named_enum.hpp"
#include "base/text.hpp"
#include "report/finding_catalog.hpp"
#include "report/gpu_process.hpp"
#include "report/topology.hpp"

namespace gpuinfo {

constexpr int kSchemaVersion = 1;

enum class Api { cuda, opencl, nvml };
GPUINFO_ENUM_NAMES(Api, "cuda", "opencl", "nvml")

enum class DeviceType { gpu, accelerator, cpu, other };
GPUINFO_ENUM_NAMES(DeviceType, "gpu", "accelerator", "cpu", "other")

enum class Status { pass, warn, fail, skipped };
GPUINFO_ENUM_NAMES(Status, "pass", "warn", "fail", "skipped")

enum class Verdict { pass, warn, fail, untested };
GPUINFO_ENUM_NAMES(Verdict, "pass", "warn", "fail", "untested")

/// One answer of a driver: `value` for scripts (null if the query failed), `text` for people.
struct Property {
  std::string name;
  std::string label;
  std::string group;
  Json value;
  std::string text;
  GPUINFO_JSON(Property, name, label, group, value, text)
};
using Properties = std::vector<Property>;

struct Platform {
  int index = 0;
  std::optional<std::string> name, vendor, version, library;
  std::optional<int> device_count;
  Properties properties;
};

/// How one API sees a device.
struct ApiEntry {
  Api api = Api::opencl;
  std::string id;
  std::optional<std::string> driver_version;
  std::optional<int> platform;
  Properties properties;
};

enum class UseState { idle, busy, unknown };
GPUINFO_ENUM_NAMES(UseState, "idle", "busy", "unknown")

/// What a GPU's performance counters give between two samples.
struct GpuActivity {
  std::optional<double> sm_ratio, tensor_ratio, memory_ratio;
  std::optional<double> pcie_rx_bytes_per_second, pcie_tx_bytes_per_second;
  std::optional<double> nvlink_rx_bytes_per_second, nvlink_tx_bytes_per_second;
  GPUINFO_JSON(GpuActivity, sm_ratio, tensor_ratio, memory_ratio, pcie_rx_bytes_per_second,
               pcie_tx_bytes_per_second, nvlink_rx_bytes_per_second, nvlink_tx_bytes_per_second)
};

/// What `top` knows of a device beyond what every command does.
struct DeviceUsage {
  UseState state = UseState::unknown;
  std::optional<std::string> reason;  ///< Who uses it, or why that is not known.
  std::optional<double> clock_hertz;
  std::optional<Strings> throttled_by;
  std::optional<GpuActivity> activity;
  std::optional<double> stale_seconds;  ///< The figures' age, if its driver has stalled.
  GPUINFO_JSON(DeviceUsage, state, reason, clock_hertz, throttled_by, activity, stale_seconds)
};

struct Device {
  int index = 0;  ///< -1 for a GPU that no API lists.
  std::string name;
  std::optional<std::string> vendor;
  DeviceType type = DeviceType::other;
  std::optional<std::string> uuid, pci_address, serial;
  std::optional<uint64_t> memory_bytes, memory_used_bytes;
  std::optional<double> temperature_celsius, power_watts;
  std::optional<int> parent;  ///< The GPU that this MIG instance is part of.
  std::vector<ApiEntry> apis;
  std::optional<uint64_t> memory_free_bytes;
  std::optional<double> utilization_ratio, power_limit_watts;
  std::optional<std::string> compute_capability;  ///< "9.0".
  std::optional<std::string> cuda_version;        ///< The latest that the driver supports.
  std::optional<std::vector<GpuProcess>> processes;
  std::optional<DeviceUsage> usage;
  std::optional<Placement> placement;
  std::optional<std::string> vbios;
  std::optional<bool> ecc_enabled;
  std::optional<PcieLink> best_link;  ///< The fastest that the card and its path allow.
  Json unknown_fields;                ///< See Report.

  const ApiEntry* find_api(Api api) const;
  std::optional<std::string> driver_version() const;
  bool is_gpu() const { return type == DeviceType::gpu || type == DeviceType::accelerator; }
};

struct Result {
  std::string test;
  std::string key;
  std::optional<int> device;
  std::optional<Api> api;
  Status status = Status::pass;
  std::optional<std::string> reason;
  Json parameters = Json::object();
  Json metrics = Json::object();  ///< Numbers in base units, with the unit in the name.
  Json details = Json::object();  ///< What is neither an input nor a number to compare.
  bool out_of_memory = false;     ///< It was skipped because too little memory was free.
  std::optional<int> peer;  ///< The destination device, in a test that copies between two devices.
  Json unknown_fields;      ///< See Report.

  std::optional<double> metric(const std::string& name) const;
  /// The two devices of a result that has a peer, with the lower index first.
  std::pair<int, int> pair() const { return std::minmax(device.value(), peer.value()); }
};

struct Finding {
  FindingId id = FindingId::unknown;
  Severity severity = finding_kind(id).severity;
  std::optional<int> device;
  std::string summary;
  Strings evidence;
  std::optional<std::string> fix;  ///< One line of prose, then lines of commands.
  Action action = severity == Severity::info ? Action::none : finding_kind(id).action;
  std::optional<std::string> pci_address;  ///< Also of a GPU that has no index.
  std::string unknown_name;                ///< The id as it was read, if this release lacks it.
  std::optional<int> peer;                 ///< The other GPU of a pair.
  std::optional<std::string> host;  ///< The node that the finding is about, in a fleet report.
  Json unknown_fields;              ///< See Report.

  void make_info() {
    severity = Severity::info;
    action = Action::none;
  }
  /// Sets a severity above `info`, and with it the usual action if there was none.
  void raise_to(Severity higher) {
    severity = higher;
    if (action == Action::none) action = finding_kind(id).action;
  }
  bool says_the_same(const Finding& other) const {
    return id == other.id && device == other.device && peer == other.peer &&
           summary == other.summary;
  }
  std::string name() const {
    return id == FindingId::unknown ? unknown_name : std::string(finding_kind(id).name);
  }
};

enum class CheckState { pass, warn, fail, unknown, not_applicable };
GPUINFO_ENUM_NAMES(CheckState, "pass", "warn", "fail", "unknown", "not-applicable")

/// One thing that was looked at. It passes only if it could be read and is healthy.
struct Check {
  std::string name;  ///< Of a CheckName; a later release may have more.
  std::optional<int> device;
  CheckState state = CheckState::unknown;
  std::string detail;
  GPUINFO_JSON(Check, name, device, state, detail)
};

/// An observation or a conclusion in plain words. It never changes the verdict.
struct Note {
  std::string text;
  std::optional<int> device;
  std::optional<Api> api;
  GPUINFO_JSON(Note, text, device, api)
};

struct Host {
  std::string name;
  std::optional<std::string> kernel, slurm_node;
  GPUINFO_JSON(Host, name, kernel, slurm_node)

  /// The name that the scheduler knows it by.
  std::string node_name() const { return slurm_node.value_or(name); }
};

/// The version, verdict and summary that a saved report was written with.
struct SavedHeading {
  std::optional<std::string> gpuinfo_version, status, summary;
  GPUINFO_JSON(SavedHeading, gpuinfo_version, status, summary)
};

/// What every command produces. Each output format is a view of it.
struct Report {
  std::string command;
  Host host;
  std::string started_at;
  double duration_seconds = 0;
  /// Why the command could not complete its work. Only a failure takes precedence.
  std::optional<std::string> untested_reason;
  std::vector<Platform> platforms;
  std::vector<Device> devices;
  std::vector<Result> results;
  std::vector<Finding> findings;
  std::vector<Note> notes;
  std::vector<Check> checks;
  std::vector<Link> links;
  std::vector<PciNode> pci_tree;
  std::vector<NumaNode> numa_nodes;
  /// The summary of a pass: what was covered and what was not. Without it, results are counted.
  std::optional<std::string> coverage;
  /// Added to the summary of a warning too, such as that no GPU was tested.
  std::optional<std::string> caveat;
  SavedHeading saved;
  /// What a later release or the user added to a saved report, so that it can be written again.
  Json unknown_fields;

  /// The release that made it.
  std::string version() const;
  Verdict verdict() const;
  /// The warning or error that the verdict is named after: by severity, then by action.
  const Finding* leading_finding() const;
  /// The most serious action that any warning or error calls for.
  Action action() const;
  /// The verdict's cause in one sentence, without the full stop.
  std::string summary() const;
  const Device* find_device(std::optional<int> index) const;
};

/// Whether a finding is about the device, or about the GPU that it is part of.
bool is_about(const Finding& finding, const Device& device);

/// By device, then by API, and otherwise as they came.
void sort_by_subject(std::vector<Result>& results);

void to_json(Json& json, const Result& object);
void from_json(const Json& json, Result& object);
void to_json(Json& json, const Finding& object);
void from_json(const Json& json, Finding& object);
void to_json(Json& json, const Report& object);
void from_json(const Json& json, Report& object);

}  // namespace gpuinfo
