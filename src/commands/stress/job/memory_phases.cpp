#include <fmt/format.h>

#include "commands/stress/job/phase.hpp"
#include "workloads/patterns.hpp"

namespace gpuinfo {
namespace {

uint64_t bytes_to_cover(const PhaseRun& phase) {
  const Capabilities& caps = phase.session.capabilities();
  const uint64_t usable = phase.usable_bytes;
  // A CPU device uses the host's memory, which gpuinfo must not fill, and which is slow to sweep.
  uint64_t wanted = caps.is_cpu               ? std::min(usable / 2, 32 * kMiB * caps.units)
                    : caps.shares_host_memory ? usable / 2
                                              : usable / 100 * (phase.options.all_memory ? 99 : 90);
  wanted = std::min(wanted, phase.options.buffer_limit_bytes.value_or(wanted));
  if (const auto& asked = phase.options.memory)
    wanted = asked->share ? std::max(asked->resolve(usable), kMiB)
                          : asked->bytes / phase.session.target().sharers;
  if (wanted > usable) {
    throw no_room(fmt::format(": --memory asks for {}, but only {} is available",
                              format_bytes(static_cast<double>(wanted)),
                              format_bytes(static_cast<double>(usable))));
  }
  return wanted / kCellBytes * kCellBytes;
}

/// Buffers that are tested as one range.
class Coverage {
 public:
  explicit Coverage(PhaseRun& phase)
      : phase_(phase), tester_(phase.session, FindingId::memory_error) {
    const uint64_t wanted = bytes_to_cover(phase);
    const uint64_t piece = std::min(4 * kGiB, phase.session.capabilities().largest_buffer_bytes) /
                           kCellBytes * kCellBytes;
    for (uint64_t size = piece; bytes_ < wanted && size >= std::min(wanted, kMiB);) {
      size = std::min(size, wanted - bytes_);
      if (!add_buffer(size)) size = size / 2 / kCellBytes * kCellBytes;
    }
    if (bytes_ == 0) throw no_room();
    phase.result.metrics["covered_bytes"] = bytes_;
    if (bytes_ >= wanted / 100 * (phase.options.all_memory ? 96 : 90)) return;
    phase.session.add_finding(
        {.id = FindingId::test_skipped,
         .severity = Severity::warning,
         .summary = "Part of the memory was not tested",
         .evidence = {fmt::format("only {} of {} could be allocated",
                                  format_bytes(static_cast<double>(bytes_)),
                                  format_bytes(static_cast<double>(wanted)))}});
  }

  void write(Pattern pattern) {
    for (const Extent& extent : extents_) {
      tester_.write(extent, pattern);
      pace();
    }
  }

  /// Each sweep goes through the buffers the other way, as moving inversions do.
  void check(Pattern pattern, PatternTester::Then then) {
    const bool inverts = then == PatternTester::Then::invert;
    for (const Extent& extent : extents_) {
      tester_.check(extent, pattern, then);
      pace();
    }
    tester_.verify();
    tester_.verify_sample(extents_.at(pattern.key % extents_.size()),
                          inverts ? pattern.inverted() : pattern);
    // This sweep has read everything, which also proves the sweep that wrote it.
    phase_.prove_bytes(2 * bytes_);
    std::ranges::reverse(extents_);
  }

 private:
  bool add_buffer(uint64_t size) {
    try {
      buffers_.push_back(phase_.session.context().allocate(size));
    } catch (const DriverError& error) {
      if (!error.failure.out_of_memory()) throw;
      return false;
    }
    extents_.push_back({buffers_.back().get(), size, bytes_});
    bytes_ += size;
    return true;
  }

  /// A device that sweeps slowly must not be handed minutes of work at once.
  void pace() {
    if (phase_.session.capabilities().shares_host_memory) phase_.session.queue().finish();
    phase_.session.check_in();
  }

  PhaseRun& phase_;
  PatternTester tester_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
  std::vector<Extent> extents_;
  uint64_t bytes_ = 0;
};

}  // namespace

void run_memory_phase(PhaseRun& phase) {
  using enum PatternTester::Then;
  Coverage memory(phase);
  if (phase.options.sweep) {
    // Every cell holds its own address, and every bit both values.
    return phase.repeat(1, [&] {
      const Pattern pattern{kAddressPattern, phase.next_key()};
      memory.write(pattern);
      memory.check(pattern, invert);
      memory.check(pattern.inverted(), keep);
    });
  }
  uint64_t pass = 0;
  phase.repeat(3, [&] {
    constexpr std::array kOrder = {kAddressPattern, kSolidPattern, kRandomPattern};
    const Pattern pattern{kOrder.at(pass++ % kOrder.size()), phase.next_key()};
    memory.write(pattern);
    if (pattern.kind == kSolidPattern) {
      memory.check(pattern, invert);
      memory.check(pattern.inverted(), invert);
    }
    memory.check(pattern, keep);
  });
}

/// Data goes down to the host in one step and back up in the next, so that both ways of the link
/// stay busy while the device does the checking.
void run_transfer_phase(PhaseRun& phase) {
  DeviceSession& session = phase.session;
  // Pinning takes ten times as long as copying, so a short run moves the same bytes in more pieces.
  const bool brief = phase.options.buffer_limit_bytes || phase.options.sweep;
  const int pieces = brief && !session.capabilities().is_cpu ? 4 : 1;
  const uint64_t size = std::min(phase.buffer_size(64 * kMiB / pieces, 2),
                                 session.usable_host_bytes() / 2 / kCellBytes * kCellBytes);
  if (size < kMiB) throw no_room(" on the host");
  const auto leaving = session.context().allocate(size),
             arriving = session.context().allocate(size);
  auto landed = session.context().pin(size), landing = session.context().pin(size);
  const auto download = session.context().make_queue();
  PatternTester tester(session, FindingId::wrong_result);
  Pattern outward{.key = phase.next_key()};
  write_pattern_on_host(landing->bytes(), outward);
  const auto verify_on_host = [&] {
    phase.untimed([&] { tester.verify_on_host(landing->bytes(), outward); });
  };
  uint64_t step = 0;
  phase.repeat(2 * pieces, [&] {
    std::swap(landed, landing);
    const Pattern returning = std::exchange(outward, {.key = phase.next_key()});
    tester.write({leaving.get(), size}, outward);
    session.queue().finish();
    download->read(*leaving, 0, landing->bytes());
    download->flush();
    session.queue().write(*arriving, 0, landed->bytes());
    tester.check({arriving.get(), size}, returning);
    session.queue().flush();
    download->finish();
    tester.verify();
    if (step++ % 64 == 0) verify_on_host();
    phase.prove_bytes(2 * size);
  });
  phase.guarded(verify_on_host);
}

}  // namespace gpuinfo
