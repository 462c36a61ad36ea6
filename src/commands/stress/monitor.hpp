#pragma once

#include <set>

#include "commands/stress/run.hpp"
#include "report/stress_series.hpp"

namespace gpuinfo {

/// Where a device's sensors are read: NVML's GPU at an ordinal, and the kernel's files.
struct SensorSource {
  int device = 0;
  std::optional<int> nvml;
  std::string pci_address;  ///< Empty if it has no files.
  GPUINFO_JSON(SensorSource, device, nvml, pci_address)
};

struct DeviceReading {
  int device = 0;
  GpuReading reading;
  GPUINFO_JSON(DeviceReading, device, reading)
};

constexpr Job<std::vector<SensorSource>> kMonitorJob{"monitor"};
constexpr MessageKind<DeviceReading> kReading{"reading"};
constexpr MessageKind<> kLastReading{"last"};

/// Follows the devices' sensors from a worker of its own, in memory that does not grow with time.
class Monitor {
 public:
  Monitor(const Snapshot& snapshot, const std::vector<Target>& targets,
          const StressOptions& options, Supervisor& supervisor, TestResults& results);

  /// Later readings of the device count toward this result.
  void enter_phase(int device, const std::string& key);
  /// Notices sensors that have stopped answering. For the supervisor's every tick.
  void tick();
  /// Whether every device's sensors have answered, or have been given up on.
  bool has_first_readings() const;
  /// Whether a device is too hot, or its temperature is no longer known.
  bool must_stop() const { return must_stop_; }
  /// ", 61 °C, 690 W", or nothing.
  std::string summary(int device) const;
  /// Asks for one more reading, which shows what the end of the load did.
  void take_last_readings();
  /// Adds the readings to the results, and judges the PCIe links.
  void finish();

 private:
  struct PhaseReadings {
    double power_sum = 0, clock_sum = 0, hottest = 0;
    int readings = 0;
    std::optional<uint64_t> throttle_reasons;
    bool settled = false;
  };
  struct Watched {
    const Device* device;  ///< For a MIG instance, its GPU.
    Sensors first, latest;
    Json first_counts;
    std::optional<Sensors> counted;  ///< The latest reading that had the counters.
    std::string phase;
    Clock::time_point phase_start;
    std::map<std::string, PhaseReadings> phases;
    std::vector<PathLink> links_under_load;  ///< Each with the fastest state that it had.
    std::set<std::string> reported;
    std::optional<uint64_t> throttle_reasons;  ///< Of all readings under load.
    /// The latest thermal margin above zero, and when it was read.
    std::optional<std::pair<Clock::time_point, double>> last_margin;
    unsigned own_processes = 0;
    bool copies_over_pcie = true;
    bool shared = false;  ///< Another process was seen on it.
    bool has_sensors = false, answered = false, given_up = false;
    double unguarded_seconds = 0;  ///< Since the latest reading that included the temperature.
    StressSeries series;
  };

  void take(Watched& watched, const GpuReading& reading);
  /// Returns whether a sensor is too hot.
  bool guard_temperature(Watched& watched);
  static void ignore_brief_overshoot(Watched& watched);
  void extend_series(Watched& watched) const;
  void add_series(int device, const Watched& watched);
  void follow_links(Watched& watched);
  void give_up(Watched& watched, const std::string& evidence);
  void report_once(Watched& watched, const Finding& finding);
  void judge(Watched& watched);
  static void add_readings(const Watched& watched, Result& result);

  const StressOptions& options_;
  TestResults& results_;
  std::map<int, Watched> watched_;
  Worker* worker_ = nullptr;
  double patience_seconds_;
  std::optional<Clock::time_point> load_start_;
  Clock::time_point start_ = Clock::now(), last_tick_ = start_;
  bool must_stop_ = false, last_asked_ = false;
};

}  // namespace gpuinfo
