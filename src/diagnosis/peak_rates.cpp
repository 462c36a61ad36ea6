#include "diagnosis/peak_rates.hpp"

#include "report/test_descriptors.hpp"

namespace gpuinfo {

Peaks peaks_of(const PhysicalDevice& known) {
  const ApiRoute* cuda = known.find(Api::cuda);
  return cuda ? cuda->seen.peaks : Peaks{};
}

std::optional<double> stated_peak(const Result& result, const Snapshot& snapshot) {
  const PhysicalDevice& known = snapshot.devices.at(result.device.value());
  const Peaks peaks = peaks_of(known);
  const PeakKind kind = describe_test(result).peak;
  switch (kind) {
    case PeakKind::none: return std::nullopt;
    case PeakKind::fp32: return peaks.fp32;
    case PeakKind::fp64: return peaks.fp64;
    case PeakKind::int32: return peaks.int32;
    case PeakKind::memory: return peaks.memory_bytes;
    case PeakKind::link:
    case PeakKind::link_both_ways: break;
  }
  const auto link = narrowest(snapshot.whole(known).sensors.pcie_links(), &PathLink::best);
  if (!link) return std::nullopt;
  return link->best.bytes_per_second() * (kind == PeakKind::link_both_ways ? 2 : 1);
}

void add_shares_of_peak(const Snapshot& snapshot, std::vector<Result>& results) {
  for (Result& result : results) {
    if (!result.device || !is_described(result, "of_peak_ratio")) continue;
    const bool arithmetic = is_described(result, "peak_operations_per_second");
    const std::string name = arithmetic ? "operations_per_second" : "bytes_per_second";
    const auto rate = result.metric(name), clock = result.metric("clock_hertz"),
               stated_clock = peaks_of(snapshot.devices.at(*result.device)).clock_hertz;
    double peak = stated_peak(result, snapshot).value_or(0);
    if (!rate || peak <= 0) continue;
    // A card may boost above its stated clock. One that runs below it keeps its peak, and looks
    // slow.
    if (arithmetic && clock && stated_clock) peak *= std::max(1.0, *clock / *stated_clock);
    result.metrics["peak_" + name] = peak;
    result.metrics["of_peak_ratio"] = *rate / peak;
  }
}

}  // namespace gpuinfo
