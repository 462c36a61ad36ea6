#include <fmt/format.h>

#include "base/statistics.hpp"
#include "commands/limits/job/limit_probes.hpp"

namespace gpuinfo {

Ceiling LimitProbes::with_max_size(const Ceiling& ceiling, uint64_t free_bytes) const {
  return options_.max_size
             ? ceiling.lowered_to(options_.max_size->resolve(free_bytes), "the cap of --max-size")
             : ceiling;
}

Ceiling LimitProbes::host_ceiling(uint64_t usual_bytes) {
  const uint64_t safe = session_.usable_host_bytes();
  const Ceiling ceiling =
      with_max_size({safe, "the cap at half of the host's free memory"}, 2 * safe);
  return options_.max_size
             ? ceiling
             : ceiling.lowered_to(usual_bytes, "the default cap; --max-size raises it");
}

Ceiling LimitProbes::device_ceiling() {
  const uint64_t usable = session_.usable_bytes();
  const bool display = session_.target().drives_display || session_.capabilities().watchdog;
  Ceiling ceiling = with_max_size({usable, display ? "the cap that leaves room for the display"
                                                   : "the cap at the device's free memory"},
                                  usable);
  if (!session_.capabilities().shares_host_memory) return ceiling;
  const Ceiling host = host_ceiling(2 * kGiB);
  return host.bytes <= ceiling.bytes ? host : ceiling;
}

std::optional<uint64_t> LimitProbes::claim_for_host_memory() const {
  return session_.target().address.api == Api::opencl
             ? std::optional(session_.capabilities().largest_buffer_bytes)
             : std::nullopt;
}

void LimitProbes::verify_extents(const std::vector<Extent>& extents) {
  PatternTester tester(session_, FindingId::memory_error);
  const Pattern pattern = next_pattern();
  for (const Extent& extent : extents) tester.write(extent, pattern);
  for (const Extent& extent : extents) tester.check(extent, pattern);
  tester.verify();
  for (const Extent& extent : extents) tester.verify_sample(extent, pattern);
}

void LimitProbes::record(const SearchOutcome& outcome, std::optional<uint64_t> claim,
                         Result& result) {
  result.metrics = {{"claimed_bytes", claim}, {"verified_bytes", outcome.verified_bytes}};
  result.details = {{"ended_by", outcome.ended_by}, {"remark", "ended by " + outcome.ended_by}};
  if (outcome.wrong) throw WrongResult(*outcome.wrong);
  if (outcome.verified_bytes == 0) throw no_room(": " + outcome.ended_by);
}

void LimitProbes::largest_buffer(Result& result) {
  // Keeps the driver's block for small buffers allocated, so that the tester's own buffer needs no
  // more memory later.
  const PatternTester placeholder(session_, FindingId::memory_error);
  const Ceiling ceiling = device_ceiling();
  const uint64_t claim =
      session_.context().free_bytes().value_or(session_.capabilities().largest_buffer_bytes);
  const SearchOutcome outcome = search_size(session_, ceiling, claim, [this](uint64_t size) {
    const auto buffer = session_.context().allocate(size);
    try {
      verify_extents({{buffer.get(), size}});
    } catch (const DriverError& error) {
      if (error.failure.out_of_memory()) late_refusal_ = error.failure;
      throw;
    }
  });
  record(outcome, claim, result);
  if (outcome.verified_bytes >= std::min(claim, ceiling.bytes) / 10 * 9) return;
  result.status = Status::warn;
  session_.add_finding(
      {FindingId::allocation_limit,
       Severity::warning,
       std::nullopt,
       "The largest usable buffer is smaller than the driver claims",
       {fmt::format("the driver claims {}, but only {} could be used",
                    format_bytes(static_cast<double>(claim)),
                    format_bytes(static_cast<double>(outcome.verified_bytes))),
        outcome.ended_by},
       "Split large buffers. Check for an error on the first call that uses each buffer."});
}

void LimitProbes::total(Result& result) {
  const PatternTester placeholder(session_, FindingId::memory_error);
  const Ceiling ceiling = device_ceiling();
  const uint64_t claim =
      session_.context().free_bytes().value_or(session_.capabilities().memory_bytes);
  std::vector<std::unique_ptr<Buffer>> buffers;
  std::vector<Extent> extents;
  SearchOutcome outcome{.ended_by = ceiling.cause};
  for (uint64_t size = std::min(session_.capabilities().largest_buffer_bytes, 16 * kGiB);;
       session_.check_in()) {
    size = std::min(size, ceiling.bytes - outcome.verified_bytes) / kCellBytes * kCellBytes;
    if (size == 0 || (size < kMiB && !extents.empty())) break;
    try {
      auto buffer = session_.context().allocate(size);
      // A lazy driver only commits itself at the first use.
      verify_extents({{buffer.get(), kCellBytes}});
      extents.push_back(
          {buffers.emplace_back(std::move(buffer)).get(), size, outcome.verified_bytes});
      outcome.verified_bytes += size;
    } catch (const DriverError& error) {
      if (!error.failure.out_of_memory()) throw;
      outcome.ended_by = error.what();
      size /= 2;
    }
  }
  result.metrics = {{"claimed_bytes", claim}, {"verified_bytes", 0}};
  verify_extents(extents);
  record(outcome, claim, result);
}

void LimitProbes::pinned(Result& result) {
  const Ceiling ceiling = host_ceiling(session_.capabilities().is_cpu ? 512 * kMiB : 2 * kGiB);
  const uint64_t piece =
      std::clamp(std::min(ceiling.bytes, device_ceiling().bytes) / 8, kCellBytes, 64 * kMiB) /
      kCellBytes * kCellBytes;
  const auto buffer = session_.context().allocate(piece);
  const auto verify = [&](uint64_t size) {
    const auto memory = session_.context().pin(size);
    PatternTester tester(session_, FindingId::memory_error);
    const Pattern pattern = next_pattern();
    for (uint64_t offset = 0; offset < size; offset += piece, session_.channel().heartbeat()) {
      const uint64_t bytes = std::min(piece, size - offset);
      tester.write({buffer.get(), bytes, offset}, pattern);
      session_.queue().read(*buffer, 0, memory->bytes().subspan(offset, bytes));
      session_.queue().finish();
    }
    tester.verify_on_host(memory->bytes(), pattern);
  };
  record(search_size(session_, ceiling, claim_for_host_memory(), verify), claim_for_host_memory(),
         result);
}

/// The host writes, a kernel checks and inverts, and the host checks that.
void LimitProbes::verify_mapped(PinnedMemory& memory, uint64_t size) {
  PatternTester tester(session_, FindingId::memory_error);
  const Pattern pattern = next_pattern();
  write_pattern_on_host(memory.bytes(), pattern);
  tester.check({&memory.give_to_kernels(), size}, pattern, PatternTester::Then::invert);
  tester.verify();
  memory.take_back();
  tester.verify_on_host(memory.bytes(), pattern.inverted());
}

void LimitProbes::mapped(Result& result) {
  // Some drivers copy a mapped buffer to the device for a kernel.
  const Ceiling device = device_ceiling();
  const Ceiling ceiling = host_ceiling(session_.capabilities().is_cpu ? 512 * kMiB : kGiB)
                              .lowered_to(device.bytes, device.cause);
  const auto verify = [this](uint64_t size) { verify_mapped(*session_.context().pin(size), size); };
  record(search_size(session_, ceiling, claim_for_host_memory(), verify), claim_for_host_memory(),
         result);
}

void LimitProbes::map_round_trip(Result& result) {
  const uint64_t size = host_ceiling(kMiB).lowered_to(kMiB, "").bytes / kCellBytes * kCellBytes;
  if (size == 0) throw no_room();
  const auto memory = session_.context().pin(size);
  std::vector<double> seconds(9);
  for (double& one : seconds) {
    const auto start = Clock::now();
    verify_mapped(*memory, size);
    one = seconds_since(start);
  }
  result.metrics = {
      {"median_seconds", median_of(seconds)}, {"samples", seconds.size()}, {"checked_bytes", size}};
  result.details["remark"] =
      "to fill, unmap, check in a kernel, map and check " + format_bytes(static_cast<double>(size));
}

}  // namespace gpuinfo
