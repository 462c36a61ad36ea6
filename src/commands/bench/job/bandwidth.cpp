#include <bit>

#include "commands/bench/job/benchmarks.hpp"
#include "commands/bench/job/clock_meter.hpp"
#include "harness/job/measure.hpp"
#include "report/metrics.hpp"
#include "workloads/patterns.hpp"

namespace gpuinfo {
namespace {

/// A power of two, up to `wanted`, of which `copies` fit.
uint64_t fitting_size(DeviceSession& session, uint64_t wanted, int copies, bool also_on_host) {
  const Capabilities& caps = session.capabilities();
  uint64_t room = std::min(session.usable_bytes() / (copies + 1), caps.largest_buffer_bytes);
  if (also_on_host) room = std::min(room, session.usable_host_bytes() / (copies + 1));
  if (room < kMiB) throw no_room();
  return std::bit_floor(std::min(room, caps.is_cpu ? wanted / 16 : wanted));
}

/// Host memory of either kind.
class HostMemory {
 public:
  HostMemory(DeviceSession& session, uint64_t size, bool pinned)
      : pageable_(pinned ? 0 : size), pinned_(pinned ? session.context().pin(size) : nullptr) {}
  std::span<std::byte> bytes() { return pinned_ ? pinned_->bytes() : pageable_; }

 private:
  std::vector<std::byte> pageable_;
  std::unique_ptr<PinnedMemory> pinned_;
};

void record_rate(Result& result, uint64_t size, int passes, double seconds) {
  result.parameters["size_bytes"] = size;
  result.metrics.update({{"bytes_per_second", static_cast<double>(size) * passes / seconds},
                         {"checked_bytes", size}});
}

void measure_transfer(DeviceSession& session, bool up, bool down, bool pinned, bool brief,
                      Result& result) {
  const uint64_t size = fitting_size(session, (brief ? 32 : 256) * kMiB, 2, true);
  const auto target = session.context().allocate(size), origin = session.context().allocate(size);
  HostMemory sent(session, up ? size : kCellBytes, pinned),
      received(session, down ? size : kCellBytes, pinned);
  PatternTester tester(session, FindingId::wrong_result);
  const Pattern upward{.key = static_cast<uint32_t>(fresh_seed())};
  Pattern downward = upward;
  write_pattern_on_host(sent.bytes(), upward);
  const auto upload = session.context().make_queue(), download = session.context().make_queue();
  const auto send = [&] { upload->write(*target, 0, sent.bytes()); };
  const auto receive = [&] { download->read(*origin, 0, received.bytes()); };
  // Device timers miss the time that a driver spends staging pageable memory.
  const bool one_timer = pinned && up != down;
  const Trial trial{.queue = !one_timer ? nullptr
                             : up       ? upload.get()
                                        : download.get(),
                    .prepare =
                        [&] {
                          ++downward.key;
                          if (up) session.queue().fill(*target, size, kPoison);
                          if (down) tester.write({origin.get(), size}, downward);
                          session.queue().finish();
                        },
                    .run =
                        [&] {
                          if (up) send();
                          upload->flush();
                          if (down) receive();
                          if (one_timer) return;
                          download->finish();
                          upload->finish();
                        },
                    .verify =
                        [&] {
                          if (up) tester.check({target.get(), size}, upward);
                          if (up) tester.verify();
                          if (down) tester.verify_on_host(received.bytes(), downward);
                        },
                    .budget_seconds = brief ? kBriefBudgetSeconds : kUsualBudgetSeconds};
  result.parameters["host_memory"] = pinned ? "pinned" : "pageable";
  record_rate(result, size, up && down ? 2 : 1, measure(session, trial, result));
  // A copy of pageable memory blocks the host, so the opposite copy could not be kept running.
  if (!pinned || up != down) return;

  const auto own_rate = [&](Queue& queue, const std::function<void()>& copy, Queue& other_queue,
                            const std::function<void()>& other_copy) {
    const Trial beside{.queue = &queue,
                       .prepare =
                           [&] {
                             trial.prepare();
                             // Enough that they outlast the copy that is timed.
                             for (int i = 0; i < 3; ++i) other_copy();
                             other_queue.flush();
                           },
                       .run = copy,
                       .verify =
                           [&] {
                             other_queue.finish();
                             trial.verify();
                           },
                       .budget_seconds = 0};
    Result samples;
    return static_cast<double>(size) / measure(session, beside, samples);
  };
  const double up_rate = own_rate(*upload, send, *download, receive),
               down_rate = own_rate(*download, receive, *upload, send);
  result.metrics.update({{"host_to_device_bytes_per_second", up_rate},
                         {"device_to_host_bytes_per_second", down_rate}});
}

enum class DeviceTraffic { read, write, copy };

void measure_on_device(DeviceSession& session, DeviceTraffic traffic, bool brief, Result& result) {
  using enum DeviceTraffic;
  const uint64_t size = fitting_size(session, traffic == copy ? 2 * kGiB : 4 * kGiB, 2, false);
  const auto first = session.context().allocate(size),
             second = traffic == copy ? session.context().allocate(size) : nullptr;
  const Extent origin{first.get(), size}, last{second ? second.get() : first.get(), size};
  PatternTester tester(session, FindingId::wrong_result);
  Pattern pattern{.key = static_cast<uint32_t>(fresh_seed())};
  Queue& queue = session.queue();
  ClockMeter clock(session);
  const Trial trial{.queue = &queue,
                    .prepare =
                        [&] {
                          ++pattern.key;
                          tester.write(origin, traffic == write ? pattern.inverted() : pattern);
                          if (traffic != read) return;
                          // Otherwise the reads would also pay for writing the cache's last lines
                          // back.
                          tester.check(origin, pattern);
                        },
                    .run =
                        [&] {
                          if (traffic == read) tester.check(origin, pattern);
                          if (traffic == write) tester.write(origin, pattern);
                          if (traffic == copy) queue.copy(*first, *second, size);
                        },
                    .verify =
                        [&] {
                          if (traffic != read) tester.check(last, pattern);
                          tester.verify();
                          tester.verify_sample(last, pattern);
                          clock.sample();
                        },
                    .budget_seconds = brief ? kBriefBudgetSeconds : kUsualBudgetSeconds};
  // A copy crosses the memory bus twice.
  record_rate(result, size, traffic == copy ? 2 : 1, measure(session, trial, result));
  clock.record(result);
}

void time_transfer(DeviceSession& session, const std::string& way, bool pinned, bool brief) {
  session.run_test("bandwidth." + way, "bandwidth." + way + (pinned ? ".pinned" : ".pageable"),
                   [&](Result& result) {
                     measure_transfer(session, way != "device_to_host", way != "host_to_device",
                                      pinned, brief, result);
                   });
}

void time_on_device(DeviceSession& session, const char* test, DeviceTraffic traffic, bool brief) {
  session.run_test(test, test,
                   [&](Result& result) { measure_on_device(session, traffic, brief, result); });
}

}  // namespace

void bench_bandwidth(DeviceSession& session) {
  for (const char* way : {"host_to_device", "device_to_host", "two_way"}) {
    for (const bool pinned : {true, false}) time_transfer(session, way, pinned, false);
  }
  time_on_device(session, "bandwidth.device_read", DeviceTraffic::read, false);
  time_on_device(session, "bandwidth.device_write", DeviceTraffic::write, false);
  time_on_device(session, "bandwidth.device_copy", DeviceTraffic::copy, false);
}

void time_copies_briefly(DeviceSession& session) {
  for (const char* way : {"host_to_device", "device_to_host"})
    time_transfer(session, way, true, true);
}

void time_reads_briefly(DeviceSession& session) {
  time_on_device(session, "bandwidth.device_read", DeviceTraffic::read, true);
}

}  // namespace gpuinfo
