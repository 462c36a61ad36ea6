// What most GPUs of a model are set to, and how hot they run.
#pragma once

#include "diagnosis/fleet/speed_groups.hpp"

namespace gpuinfo {

/// In the order in which they are tried as the cause of a slow GPU.
enum class FleetSetting { link_width, power_limit, temperature, ecc_mode, vbios };
GPUINFO_ENUM_NAMES(FleetSetting, "link width", "power limit", "temperature", "ECC mode", "VBIOS")

/// How one GPU differs from the usual one.
struct SettingDifference {
  FleetSetting setting;
  std::string own, usual;  ///< "400 W" and "700 W".
  double own_number = 0, usual_number = 0;
  size_t sharing = 0, sharing_usual = 0;  ///< The GPUs with each of the two values.
  size_t slow_sharing = 0;                ///< The slow GPUs among those with this GPU's value.
};

/// Slow GPUs do not count towards what is usual, so that healthy GPUs never stand out.
class UsualSettings {
 public:
  UsualSettings(const FleetRecords& records, const SlowDevices& slow);

  /// Nothing if the value is usual or unknown. A wider link or a cooler GPU is not reported.
  std::optional<SettingDifference> difference(const DeviceRecord& device,
                                              FleetSetting setting) const;

 private:
  struct Tally {
    size_t healthy = 0, slow = 0;
    double number = 0;
  };
  struct Values {
    std::map<std::string, Tally> tallies;
    std::string usual;
  };
  std::optional<SettingDifference> extra_heat(const DeviceRecord& device) const;

  std::map<std::pair<std::string_view, FleetSetting>, Values> values_;
  /// By model and load, sorted.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<double>> temperatures_;
};

/// "400 W, where identical GPUs have 700 W".
std::string describe_difference(const SettingDifference& difference);

/// What to do about it on these GPUs of one node.
std::string fix_of_difference(const SettingDifference& difference,
                              const std::vector<const DeviceRecord*>& devices);

}  // namespace gpuinfo
