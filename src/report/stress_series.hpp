#pragma once

#include <vector>

#include "base/json.hpp"

namespace gpuinfo {

/// The lowest and the highest reading of each interval; null where there was none.
struct SensorTrack {
  std::vector<std::optional<double>> min, max;
  std::optional<double> limit;
  GPUINFO_JSON(SensorTrack, min, max, limit)
};

struct PhaseStart {
  std::string key;
  double start_seconds = 0;
  GPUINFO_JSON(PhaseStart, key, start_seconds)
};

/// A device's sensors through a stress run: `details.series` of its first result there. When the
/// intervals are used up, neighbouring pairs are merged, so the size is bounded and no peak is
/// lost.
struct StressSeries {
  static constexpr size_t kMostIntervals = 160;

  double interval_seconds = 0.2, end_seconds = 0;
  std::vector<PhaseStart> phases;
  SensorTrack temperature_celsius, power_watts, clock_hertz;
  GPUINFO_JSON(StressSeries, interval_seconds, end_seconds, phases, temperature_celsius,
               power_watts, clock_hertz)

  void add(double seconds, std::optional<double> celsius, std::optional<double> watts,
           std::optional<double> hertz);
  /// A phase counts from when it is first entered, because several contexts enter it in turn.
  void enter_phase(double seconds, const std::string& key);
};

}  // namespace gpuinfo
