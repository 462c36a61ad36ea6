#include "report/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"

namespace gpuinfo {

const Metric* find_metric(std::string_view name) {
  using enum MetricUnit;
  using enum Better;
  using enum Merge;
  static constexpr Metric kMetrics[] = {
      // Rates and times.
      {"operations_per_second", operations_per_second, higher, sum},
      {"bytes_per_second", bytes_per_second, higher, sum},
      {"step_operations_per_second", operations_per_second, higher, sum},
      {"step_bytes_per_second", bytes_per_second, higher, sum},
      {"best_bytes_per_second", bytes_per_second, higher},
      {"host_to_device_bytes_per_second", bytes_per_second, higher},
      {"device_to_host_bytes_per_second", bytes_per_second, higher},
      {"pixels_per_second", pixels_per_second, higher, sum},
      {"kernel_seconds", seconds, lower},
      {"wall_seconds", seconds, lower},
      {"median_seconds", seconds, lower},
      {"cycle_seconds", seconds, lower},
      {"creation_seconds", seconds, lower},
      {"build_seconds", seconds, lower},
      {"enqueue_seconds", seconds},
      {"upload_seconds", seconds},
      {"download_seconds", seconds},
      {"fork_seconds", seconds, lower},
      {"run_seconds", seconds},
      {"floor_seconds", seconds},
      {"copies_alone_seconds", seconds},
      {"kernels_alone_seconds", seconds},
      {"peak_operations_per_second", operations_per_second},
      {"peak_bytes_per_second", bytes_per_second},
      {"of_peak_ratio", ratio, higher},
      {"over_floor_ratio", ratio, lower},
      {"spread_ratio", ratio, lower},
      {"samples"},
      // Proof of work.
      {"errors", count, lower, sum},
      {"operations_checked", count, higher, sum},
      {"covered_bytes", bytes, higher, sum},
      {"checked_bytes", bytes},
      {"pixels_checked"},
      {"pixels_checked_on_host"},
      {"multiprocessors"},
      {"multiprocessors_covered", count, higher},
      {"inputs_covered_ratio", ratio, higher},
      // Sensors, and the fields of a device.
      {"clock_hertz", hertz},
      {"power_watts", watts},
      {"power_limit_watts", watts},
      {"temperature_celsius", celsius, lower},
      {"corrected_errors", count, lower},
      {"uncorrected_errors", count, lower},
      {"memory_temperature_celsius", celsius, lower},
      {"junction_temperature_celsius", celsius, lower},
      {"thermal_margin_celsius", celsius, higher},
      {"thermal_slowdown_seconds", seconds, lower},
      {"power_brake_seconds", seconds, lower},
      {"rows_remapped", count, lower},
      {"retired_pages", count, lower},
      {"pcie_replays", count, lower},
      {"pcie_corrected_errors", count, lower},
      {"pcie_uncorrected_errors", count, lower},
      {"deferred_errors", count, lower},
      {"pcie_lanes", count, higher},
      {"nvlinks_up", count, higher},
      {"nvlink_replays", count, lower},
      {"nvlink_recoveries", count, lower},
      {"nvlink_crc_errors", count, lower},
      {"nvlink_failed_recoveries", count, lower},
      {"memory_bytes", bytes},
      {"memory_used_bytes", bytes},
      {"utilization_ratio", ratio},
      // Limits and leaks.
      {"verified_bytes", bytes, higher},
      {"claimed_bytes", bytes},
      {"step_bytes", bytes},
      {"context_bytes", bytes},
      {"contexts"},
      {"leaked_address_space_bytes", bytes, lower},
      {"leaked_device_bytes", bytes, lower},
      {"leaked_threads", count, lower},
      {"leaked_descriptors", count, lower},
      // The address space.
      {"virtual_bytes", bytes},
      {"reserved_bytes", bytes},
      {"resident_bytes", bytes},
      {"locked_bytes", bytes},
      {"committed_bytes", bytes},
      {"added_virtual_bytes", bytes},
      {"added_reserved_bytes", bytes},
      {"added_resident_bytes", bytes},
      {"added_locked_bytes", bytes},
      {"added_committed_bytes", bytes},
      {"address_space_bytes", bytes},
      {"peak_bytes", bytes},
      {"mappings"},
      {"threads"},
      {"descriptors"},
      {"added_threads"},
      {"added_descriptors"},
      // The user's kernel.
      {"local_bytes", bytes},
      {"device_local_bytes", bytes},
      {"private_bytes", bytes},
      {"constant_bytes", bytes},
      {"device_constant_bytes", bytes},
      {"size_bytes", bytes},
      {"alignment_bytes", bytes},
      {"padding_bytes", bytes},
      {"kernels"},
      {"largest_group"},
      {"device_largest_group"},
      {"group_multiple"},
      {"registers"},
      {"constant_arguments"},
      {"device_constant_arguments"},
      // Comparisons.
      {"reports"},
      {"nodes"},
      {"nodes_good"},
      {"nodes_warned"},
      {"nodes_failed"},
      {"nodes_untested"},
      {"nodes_silent"},
      {"devices_compared"},
      {"metrics_compared"},
      {"metrics_not_repeated"},
      {"changes"},
      {"outliers"},
      {"deviation_ratio", ratio},
      {"typical_kernel_seconds", seconds},
      {"typical_wall_seconds", seconds},
      {"typical_median_seconds", seconds},
      {"typical_verified_bytes", bytes},
      {"typical_bytes_per_second", bytes_per_second},
      {"typical_operations_per_second", operations_per_second},
  };
  const Metric* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == std::end(kMetrics) ? nullptr : found;
}

std::string format_quantity(MetricUnit unit, double value) {
  switch (unit) {
    case MetricUnit::count: break;
    case MetricUnit::ratio:
      return fmt::format("{:.{}f}%", value * 100, std::abs(value) < 0.1 ? 1 : 0);
    case MetricUnit::bytes: return format_bytes(value);
    case MetricUnit::seconds: return format_seconds(value);
    case MetricUnit::hertz: return format_decimal(value, "Hz");
    case MetricUnit::watts: return fmt::format("{:.0f} W", value);
    case MetricUnit::celsius: return fmt::format("{:.0f} °C", value);
    case MetricUnit::bytes_per_second: return format_decimal(value, "B/s");
    case MetricUnit::pixels_per_second: return format_decimal(value, "px/s");
    case MetricUnit::operations_per_second: return format_decimal(value, "op/s");
    case MetricUnit::flop_per_second: return format_decimal(value, "FLOP/s");
  }
  return std::abs(value) < 1e5 ? fmt::format("{:g}", value) : format_decimal(value, "");
}

}  // namespace gpuinfo
