// The little that is kept of each report of a fleet, so that ten thousand fit in memory.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "diagnosis/fleet/node_findings.hpp"
#include "diagnosis/score.hpp"

namespace gpuinfo {

/// One report. A node may have sent several.
struct NodeRecord {
  std::string name, command, started_at;
  Strings other_names;
  std::optional<double> started_seconds;
  bool tested = false;      ///< A test ran on one of its devices.
  bool stale = false;       ///< It is too old to count, which is known only after the last report.
  std::string_view model;   ///< Of most of its GPUs.
  std::optional<int> gpus;  ///< Unknown if the run was cut short.
  std::vector<NodeFinding> findings;
  std::vector<size_t> uuid_hashes;  ///< They tell apart machines that have one name.
};

/// A device of one report. What is not known is empty or zero.
struct DeviceRecord {
  const NodeRecord* node;
  std::string_view model;  ///< For a MIG instance, that of its GPU.
  std::string_view place, driver, vbios;
  std::string_view load;  ///< The tests that heated it, if they ran for long enough.
  double power_limit_watts = 0, celsius = 0;
  int lanes = 0;
  std::optional<bool> ecc;
  bool has_address = false, has_nvml = false;
  bool busy =
      false;  ///< Other programs were using it, so its speed and temperature are not compared.
};

/// The scores of identical devices in one test, under the same conditions.
struct ScoreGroup {
  struct Sample {
    double value;
    float noise;
    uint32_t device;
  };

  std::string name, key;
  Score score;
  bool depends_on_host = false;
  std::deque<Sample> samples;
};

/// Records point at each other and at its texts, so it is never copied.
class FleetRecords {
 public:
  FleetRecords() = default;
  FleetRecords(const FleetRecords&) = delete;

  /// `label` is what a launcher such as pdsh put before the report, if anything.
  void add(const Report& report, const std::string& label = "");

  std::deque<NodeRecord> nodes;
  std::deque<DeviceRecord> devices;
  std::map<std::string, ScoreGroup> groups;

 private:
  std::string_view shared(const std::string& text) { return *texts_.insert(text).first; }
  void add_device(const Device& device, const std::vector<const Result*>& results,
                  const Report& report);
  void add_score(const Device& device, const Result& result);

  std::set<std::string> texts_;
};

/// "0000:3b:00.0, 0000:5e:00.0".
std::string join_places(const std::vector<const DeviceRecord*>& devices);

}  // namespace gpuinfo
