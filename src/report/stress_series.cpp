#include "report/stress_series.hpp"

#include <algorithm>
#include <cmath>

namespace gpuinfo {
namespace {

using Extreme = std::optional<double>;

Extreme lower_reading(Extreme one, Extreme other) {
  return one && other ? std::min(one, other) : std::max(one, other);
}

void merge_intervals(SensorTrack& track) {
  const size_t count = (track.min.size() + 1) / 2;
  for (size_t i = 0; i < count; ++i) {
    const size_t second = std::min(2 * i + 1, track.min.size() - 1);
    track.min[i] = lower_reading(track.min[2 * i], track.min[second]);
    track.max[i] = std::max(track.max[2 * i], track.max[second]);
  }
  track.min.resize(count);
  track.max.resize(count);
}

double in_hundredths(double value) { return std::round(value * 100) / 100; }

}  // namespace

void StressSeries::add(double seconds, Extreme celsius, Extreme watts, Extreme hertz) {
  const std::pair<SensorTrack*, Extreme> readings[] = {
      {&temperature_celsius, celsius}, {&power_watts, watts}, {&clock_hertz, hertz}};
  for (; seconds / interval_seconds >= kMostIntervals; interval_seconds *= 2) {
    for (const auto& reading : readings) merge_intervals(*reading.first);
  }
  end_seconds = std::max(end_seconds, in_hundredths(seconds));
  const auto at = static_cast<size_t>(seconds / interval_seconds);
  for (const auto& [track, value] : readings) {
    if (!value) continue;
    track->min.resize(std::max(track->min.size(), at + 1));
    track->max.resize(track->min.size());
    track->min[at] = lower_reading(track->min[at], value);
    track->max[at] = std::max(track->max[at], value);
  }
}

void StressSeries::enter_phase(double seconds, const std::string& key) {
  if (std::ranges::count(phases, key, &PhaseStart::key) == 0)
    phases.push_back({key, in_hundredths(seconds)});
}

}  // namespace gpuinfo
