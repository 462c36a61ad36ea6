#include "report/test_descriptors.hpp"

#include <algorithm>

#include "report/peer_tests.hpp"

namespace gpuinfo {
namespace {

constexpr MetricColumn kSpreadColumn{"Spread", "spread_ratio"},
    kSamplesColumn{"Samples", "samples"}, kPeakColumn{"Of peak", "of_peak_ratio"};

constexpr TestFamily kMedianTests{
    .name = "median",
    .title = "Median",
    .columns = {{{"Time", "kernel_seconds"},
                 {"Rate", "pixels_per_second"},
                 {"Of bus", "of_peak_ratio"},
                 kSpreadColumn,
                 kSamplesColumn}},
    .metrics =
        "kernel_seconds pixels_per_second bytes_per_second peak_bytes_per_second "
        "of_peak_ratio pixels_checked pixels_checked_on_host spread_ratio samples errors"};
constexpr TestFamily kOverlapTests{
    .name = "overlap",
    .title = "Overlap",
    .columns = {{{"Time", "wall_seconds"},
                 {"Floor", "floor_seconds"},
                 {"Of floor", "over_floor_ratio"},
                 kSpreadColumn,
                 kSamplesColumn}},
    .metrics =
        "wall_seconds floor_seconds over_floor_ratio copies_alone_seconds "
        "kernels_alone_seconds pixels_checked spread_ratio samples errors"};
constexpr TestFamily kBandwidthTests{
    .name = "bandwidth",
    .title = "Bandwidth",
    .columns = {{{"Rate", "bytes_per_second"}, kPeakColumn, kSpreadColumn, kSamplesColumn}},
    .metrics =
        "bytes_per_second peak_bytes_per_second of_peak_ratio clock_hertz checked_bytes "
        "spread_ratio "
        "samples errors",
    .has_thresholds = true};
constexpr TestFamily kComputeTests{
    .name = "compute",
    .title = "Compute",
    .columns = {{{"Rate", "operations_per_second"},
                 kPeakColumn,
                 {"Clock", "clock_hertz"},
                 kSpreadColumn,
                 kSamplesColumn}},
    .metrics =
        "operations_per_second peak_operations_per_second of_peak_ratio clock_hertz "
        "operations_checked spread_ratio samples errors"};
constexpr TestFamily kLatencyTests{
    .name = "latency",
    .title = "Latency",
    .columns = {{{"Time", "median_seconds"}, kSpreadColumn, kSamplesColumn}},
    .metrics = "median_seconds spread_ratio samples errors"};
constexpr TestFamily kPeerTests{.name = "peer",
                                .title = "Between devices",
                                .metrics =
                                    "bytes_per_second best_bytes_per_second median_seconds "
                                    "checked_bytes spread_ratio samples errors",
                                .has_thresholds = true};
constexpr TestFamily kLimitTests{
    .name = "limits",
    .title = "Limit",
    .columns = {{{"Claimed", "claimed_bytes"},
                 {"Verified", "verified_bytes median_seconds step_bytes contexts"}}},
    .metrics = "errors"};
constexpr TestFamily kStressTests{
    .name = "stress",
    .title = "Phase",
    .columns = {{{"Rate", "cycle_seconds bytes_per_second operations_per_second"},
                 {"Ops checked", "operations_checked", true},
                 {"Errors", "errors", true},
                 {"Power", "power_watts"},
                 {"Clock", "clock_hertz"},
                 {"Temp", "temperature_celsius"},
                 {"Covered", "covered_bytes multiprocessors_covered"}}},
    .metrics =
        "operations_per_second step_operations_per_second operations_checked errors run_seconds "
        "power_watts "
        "power_limit_watts clock_hertz temperature_celsius",
    .has_thresholds = true};
constexpr TestFamily kCompareTests{.name = "compare"};
constexpr TestFamily kCheckTests{.name = "check", .has_thresholds = true};
constexpr TestFamily kOtherTests{.metrics = "errors"};

constexpr std::array kTestFamilies = {
    &kMedianTests, &kOverlapTests, &kBandwidthTests, &kComputeTests, &kLatencyTests, &kPeerTests,
    &kLimitTests,  &kStressTests,  &kCompareTests,   &kCheckTests,   &kOtherTests};

constexpr std::string_view kOperationRate = "operations_per_second", kByteRate = "bytes_per_second";
constexpr std::string_view kSizeMetrics = "claimed_bytes verified_bytes";
constexpr std::string_view kCoverageMetrics = "multiprocessors_covered multiprocessors";
constexpr std::string_view kFootprintMetrics =
    "virtual_bytes reserved_bytes resident_bytes locked_bytes committed_bytes mappings "
    "threads descriptors added_virtual_bytes added_reserved_bytes added_resident_bytes "
    "added_locked_bytes added_committed_bytes added_threads added_descriptors";

enum LoadTraits { kFloatingPoint = 1, kSteady = 2, kNoisy = 4 };

constexpr TestDescriptor load_test(std::string_view test, int traits,
                                   PeakKind peak = PeakKind::none) {
  return {.test = test,
          .family = &kStressTests,
          .metrics = kCoverageMetrics,
          .score = kOperationRate,
          .peak = peak,
          .floating_point = (traits & kFloatingPoint) != 0,
          .steady = (traits & kSteady) != 0,
          .noisy = (traits & kNoisy) != 0,
          .reaches_peak = peak != PeakKind::none};
}

constexpr TestDescriptor tensor_benchmark(std::string_view test, bool floating_point) {
  return {.test = test,
          .family = &kComputeTests,
          .score = kOperationRate,
          .floating_point = floating_point,
          .steady = true};
}

constexpr TestDescriptor peer_test(std::string_view test, std::string_view score = kByteRate) {
  return {.test = test, .family = &kPeerTests, .score = score, .noisy = true};
}

constexpr TestDescriptor kTestDescriptors[] = {
    {.test = "median",
     .family = &kMedianTests,
     .score = "kernel_seconds",
     .peak = PeakKind::memory},
    {.test = "overlap", .family = &kOverlapTests, .score = "wall_seconds"},
    {.test = "bandwidth.host_to_device",
     .family = &kBandwidthTests,
     .score = kByteRate,
     .peak = PeakKind::link,
     .reaches_peak = true},
    {.test = "bandwidth.device_to_host",
     .family = &kBandwidthTests,
     .score = kByteRate,
     .peak = PeakKind::link,
     .reaches_peak = true},
    {.test = "bandwidth.two_way",
     .family = &kBandwidthTests,
     .metrics = "host_to_device_bytes_per_second device_to_host_bytes_per_second",
     .score = kByteRate,
     .peak = PeakKind::link_both_ways},
    {.test = "bandwidth.device_read",
     .family = &kBandwidthTests,
     .score = kByteRate,
     .peak = PeakKind::memory,
     .steady = true,
     .reaches_peak = true},
    {.test = "bandwidth.device_write",
     .family = &kBandwidthTests,
     .score = kByteRate,
     .peak = PeakKind::memory,
     .steady = true},
    {.test = "bandwidth.device_copy",
     .family = &kBandwidthTests,
     .score = kByteRate,
     .peak = PeakKind::memory,
     .steady = true},
    {.test = "compute.fp32",
     .family = &kComputeTests,
     .score = kOperationRate,
     .peak = PeakKind::fp32,
     .floating_point = true,
     .steady = true,
     .reaches_peak = true},
    {.test = "compute.fp64",
     .family = &kComputeTests,
     .score = kOperationRate,
     .peak = PeakKind::fp64,
     .floating_point = true,
     .steady = true,
     .reaches_peak = true},
    {.test = "compute.int32",
     .family = &kComputeTests,
     .score = kOperationRate,
     .peak = PeakKind::int32,
     .steady = true,
     .reaches_peak = true},
    tensor_benchmark("compute.tensor-bf16", true),
    tensor_benchmark("compute.tensor-fp16", true),
    tensor_benchmark("compute.tensor-tf32", true),
    tensor_benchmark("compute.tensor-fp8", true),
    tensor_benchmark("compute.tensor-int8", false),
    tensor_benchmark("compute.tensor-fp64", true),
    {.test = "latency.launch", .family = &kLatencyTests, .score = "median_seconds", .noisy = true},
    {.test = "latency.launch_and_wait",
     .family = &kLatencyTests,
     .score = "median_seconds",
     .noisy = true},
    {.test = "latency.compile_cold",
     .family = &kLatencyTests,
     .score = "median_seconds",
     .noisy = true},
    {.test = "latency.compile_cached",
     .family = &kLatencyTests,
     .score = "median_seconds",
     .noisy = true},
    {.test = "latency.timer_without_wait",
     .family = &kLatencyTests,
     .score = "median_seconds",
     .noisy = true},
    {.test = "latency.timer_with_wait",
     .family = &kLatencyTests,
     .score = "median_seconds",
     .noisy = true},
    {.test = "latency.context", .family = &kLatencyTests, .score = "median_seconds", .noisy = true},
    {.test = "peer", .family = &kPeerTests},
    peer_test(peer_tests::kStaged),
    peer_test(peer_tests::kDirect),
    peer_test(peer_tests::kIndirect),
    peer_test(peer_tests::kKernelWrite),
    peer_test(peer_tests::kKernelRead),
    peer_test(peer_tests::kMigrate),
    peer_test(peer_tests::kTwoWay),
    peer_test(peer_tests::kLatency, "median_seconds"),
    {.test = "limits.largest_buffer",
     .family = &kLimitTests,
     .metrics = kSizeMetrics,
     .score = "verified_bytes"},
    {.test = "limits.total",
     .family = &kLimitTests,
     .metrics = kSizeMetrics,
     .score = "verified_bytes"},
    {.test = "limits.pinned",
     .family = &kLimitTests,
     .metrics = kSizeMetrics,
     .score = "verified_bytes"},
    {.test = "limits.mapped",
     .family = &kLimitTests,
     .metrics = kSizeMetrics,
     .score = "verified_bytes"},
    {.test = "limits.map_round_trip",
     .family = &kLimitTests,
     .metrics = "median_seconds samples checked_bytes",
     .score = "median_seconds"},
    {.test = "limits.granularity", .family = &kLimitTests, .metrics = "step_bytes"},
    {.test = "limits.lazy", .family = &kLimitTests},
    {.test = "limits.contexts", .family = &kLimitTests, .metrics = "contexts context_bytes"},
    {.test = "limits.watchdog", .family = &kLimitTests},
    load_test("stress.fp32", kFloatingPoint | kSteady, PeakKind::fp32),
    load_test("stress.fp64", kFloatingPoint | kSteady, PeakKind::fp64),
    load_test("stress.int", kSteady, PeakKind::int32),
    load_test("stress.local", kSteady),
    load_test("stress.tensor", kFloatingPoint | kSteady),
    load_test("stress.tensor-fp16", kFloatingPoint | kSteady),
    load_test("stress.tensor-tf32", kFloatingPoint | kSteady),
    load_test("stress.tensor-fp8", kFloatingPoint | kSteady),
    load_test("stress.tensor-int8", kSteady),
    load_test("stress.tensor-fp64", kFloatingPoint | kSteady),
    load_test("stress.tensor-range", kFloatingPoint | kNoisy),
    load_test("stress.alu", kNoisy),
    load_test("stress.half", kNoisy),
    {.test = "stress.special",
     .family = &kStressTests,
     .metrics = "multiprocessors_covered multiprocessors inputs_covered_ratio",
     .score = kOperationRate,
     .noisy = true},
    load_test("stress.warp", kNoisy),
    load_test("stress.sram", kNoisy),
    {.test = "stress.memory",
     .family = &kStressTests,
     .metrics = "bytes_per_second step_bytes_per_second covered_bytes",
     .score = kByteRate,
     .peak = PeakKind::memory,
     .steady = true,
     .reaches_peak = true},
    {.test = "stress.transfer",
     .family = &kStressTests,
     .metrics = "bytes_per_second step_bytes_per_second",
     .score = kByteRate,
     .peak = PeakKind::link_both_ways,
     .reaches_peak = true},
    load_test("stress.power", kFloatingPoint | kSteady),
    load_test("stress.pulse", kFloatingPoint),
    {.test = "stress.contexts",
     .family = &kStressTests,
     .metrics = "creation_seconds cycle_seconds leaked_address_space_bytes leaked_threads "
                "leaked_descriptors leaked_device_bytes",
     .score = kOperationRate,
     .noisy = true},
    {.test = peer_tests::kLoad,
     .family = &kStressTests,
     .metrics = kByteRate,
     .score = kByteRate,
     .noisy = true},
    {.test = "stress.handoff", .family = &kStressTests},
    {.test = "compare",
     .family = &kCompareTests,
     .metrics = "reports devices_compared metrics_compared metrics_not_repeated changes nodes "
                "nodes_good nodes_warned nodes_failed nodes_untested nodes_silent",
     .hidden = true},
    {.test = "compare.change", .family = &kCompareTests},
    {.test = "compare.group",
     .family = &kCompareTests,
     .metrics = "devices_compared deviation_ratio outliers typical_kernel_seconds "
                "typical_wall_seconds typical_median_seconds typical_bytes_per_second "
                "typical_operations_per_second typical_verified_bytes"},
    {.test = "check.passive",
     .family = &kCheckTests,
     .metrics =
         "temperature_celsius corrected_errors uncorrected_errors memory_temperature_celsius "
         "junction_temperature_celsius thermal_margin_celsius thermal_slowdown_seconds "
         "power_brake_seconds utilization_ratio rows_remapped retired_pages pcie_replays "
         "deferred_errors pcie_lanes "
         "pcie_corrected_errors pcie_uncorrected_errors nvlinks_up nvlink_replays "
         "nvlink_recoveries nvlink_crc_errors nvlink_failed_recoveries",
     .whole_device = true},
    {.test = "doctor.kernel", .family = &kOtherTests, .metrics = "operations_checked"},
    {.test = "kernel.build", .family = &kOtherTests, .metrics = "build_seconds kernels"},
    {.test = "kernel.function",
     .family = &kOtherTests,
     .metrics = "largest_group device_largest_group group_multiple local_bytes device_local_bytes "
                "private_bytes constant_bytes device_constant_bytes registers constant_arguments "
                "device_constant_arguments"},
    {.test = "kernel.run",
     .family = &kOtherTests,
     .metrics = "kernel_seconds enqueue_seconds upload_seconds download_seconds spread_ratio "
                "samples errors",
     .score = "kernel_seconds"},
    {.test = "kernel.struct",
     .family = &kOtherTests,
     .metrics = "size_bytes alignment_bytes padding_bytes"},
    {.test = "maps.start", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.load", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.init", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.context", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.allocate", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.release", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.threads", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.process", .family = &kOtherTests, .metrics = kFootprintMetrics},
    {.test = "maps.fork", .family = &kOtherTests, .metrics = "fork_seconds"},
    {.test = "maps.trial", .family = &kOtherTests, .metrics = "peak_bytes"},
    {.test = "maps.ulimit", .family = &kOtherTests, .metrics = "address_space_bytes"},
};

constexpr TestDescriptor kUnknownTest{.family = &kOtherTests};

}  // namespace

Strings TestDescriptor::metric_names() const {
  return split(std::string(family->metrics) + " " + std::string(metrics), " ");
}

std::span<const TestDescriptor> test_descriptors() { return kTestDescriptors; }

std::span<const TestFamily* const> test_families() { return kTestFamilies; }

const TestDescriptor& describe_test(std::string_view test_or_key) {
  const auto* found = std::ranges::find(kTestDescriptors, test_or_key, &TestDescriptor::test);
  if (found != std::end(kTestDescriptors)) return *found;
  const size_t dot = test_or_key.rfind('.');
  return dot == std::string_view::npos ? kUnknownTest : describe_test(test_or_key.substr(0, dot));
}

const TestDescriptor& describe_test(const Result& result) {
  if (result.test.empty()) return describe_test(result.key);
  const TestDescriptor& found = describe_test(result.test);
  return found.test == result.test ? found : kUnknownTest;
}

bool has_variant(const Result& result, std::string_view variant) {
  const Strings parts =
      split(result.key.substr(std::min(result.test.size(), result.key.size())), ".");
  return std::ranges::count(parts, variant) > 0;
}

Metric describe_metric(std::string_view test_or_key, std::string_view name) {
  const Metric* known = find_metric(name);
  Metric metric = known ? *known : Metric{};
  if (metric.unit == MetricUnit::operations_per_second && describe_test(test_or_key).floating_point)
    metric.unit = MetricUnit::flop_per_second;
  return metric;
}

std::string format_metric(std::string_view test_or_key, std::string_view name, double value) {
  return format_quantity(describe_metric(test_or_key, name).unit, value);
}

bool is_described(const Result& result, const std::string& metric) {
  const TestDescriptor& test = describe_test(result);
  return !test.test.empty() && std::ranges::count(test.metric_names(), metric) > 0;
}

Strings stress_phase_names() {
  Strings names;
  for (const TestDescriptor& test : kTestDescriptors) {
    // The handoff measures nothing, and comes with --isolation thread.
    if (test.family == &kStressTests && !test.score.empty())
      names.emplace_back(test.test.substr(kStressTests.name.size() + 1));
  }
  return names;
}

}  // namespace gpuinfo
