#include <bit>

#include "commands/peer/job/pair_run.hpp"
#include "process/running_time.hpp"
#include "workloads/peer_route.hpp"

namespace gpuinfo {
namespace {

struct PeerMember {
  DeviceSession* session;
  uint64_t usable_bytes = 0;
  bool ready = true;
};

/// The devices of one worker, each with one context that all its pairs share.
class PeerGroup {
 public:
  PeerGroup(const PeerRequest& request, Channel& channel)
      : options_(request.options), channel_(channel) {
    for (Target target : request.targets) {
      target.host_sharers = static_cast<int>(request.targets.size());
      // Never destroyed: the process ends soon, and drivers often crash or hang when they clean up.
      members_.push_back({new DeviceSession(target, channel)});
    }
  }

  void start() {
    for (PeerMember& member : members_) start_step(member, [&member] { member.session->open(); });
    join_contexts();
    channel_.side_by_side(static_cast<int>(members_.size()), [this](int slot) {
      PeerMember& member = members_.at(slot);
      start_step(member, [&member] {
        prepare_for_peers(*member.session);
        member.usable_bytes = member.session->usable_bytes();
      });
    });
  }

  /// False if no other round may follow.
  bool run_round(const std::vector<PairTask>& tasks) {
    std::atomic<bool> may_continue = !channel_.stop_requested();
    channel_.side_by_side(may_continue ? static_cast<int>(tasks.size()) : 0, [&](int slot) {
      const PairTask& task = tasks.at(slot);
      const PeerMember &first = member_of(task.first), &second = member_of(task.second);
      if (!first.ready || !second.ready) return;
      const uint64_t bytes =
          std::min(buffer_size(first, task.step), buffer_size(second, task.step));
      if (!run_pair_task(task, *first.session, *second.session, bytes, options_))
        may_continue = false;
      // A failure while a pair is freed happens again in the next pair's first call.
      take_deferred_failure();
    });
    return may_continue;
  }

 private:
  const PeerMember& member_of(int device) const {
    return *std::ranges::find(members_, device,
                              [](const PeerMember& one) { return one.session->target().device; });
  }

  void start_step(PeerMember& member, const std::function<void()>& step) {
    if (!member.ready) return;
    Result result = member.session->new_result(kPeerStart, kPeerStart);
    member.session->update(result);
    member.session->guarded(result, [&step] {
      try {
        step();
      } catch (const Stopped&) {
        // No round will follow.
      }
    });
    member.ready = result.status == Status::pass;
    member.ready ? channel_.send(test_messages::kFinished)
                 : channel_.send(test_messages::kResult, result);
  }

  void join_contexts() {
    std::vector<OpenDevice*> devices;
    for (const PeerMember& member : members_) {
      if (member.ready) devices.push_back(&member.session->device());
    }
    if (devices.empty()) return;
    channel_.stage("context creation");
    try {
      devices.front()->join(devices);
    } catch (const DriverError& error) {
      // A driver may refuse to put different kinds of device into one context.
      for (PeerMember& member : members_)
        start_step(member, [&error] {
          throw Unsupported{
              std::string("the driver could not create one context for these devices: ") +
              error.what()};
        });
    }
  }

  /// A power of two, or 0 if too little fits.
  uint64_t buffer_size(const PeerMember& member, PairStep step) const {
    const Capabilities& caps = member.session->capabilities();
    const uint64_t usual = caps.is_cpu ? 4 * kMiB : std::min(256 * kMiB, caps.memory_bytes / 64);
    // Under load, a device is in all its pairs at once.
    const uint64_t pairs = step == PairStep::load ? members_.size() - 1 : 1;
    const uint64_t wanted = step == PairStep::load ? 2 * usual / pairs
                            : options_.brief       ? usual / 4
                                                   : usual;
    constexpr uint64_t kSmallest = 256 * kKiB;
    const uint64_t room = std::min(member.usable_bytes / (4 * pairs), caps.largest_buffer_bytes);
    return room < kSmallest ? 0 : std::bit_floor(std::clamp(wanted, kSmallest, room));
  }

  const PeerOptions& options_;
  Channel& channel_;
  std::vector<PeerMember> members_;
};

}  // namespace

void peer_job(const PeerRequest& request, Channel& channel) {
  running_time();  // From here on, suspensions are noticed.
  PeerGroup group(request, channel);
  group.start();
  for (const auto& round : request.rounds) {
    if (!group.run_round(round)) return;
  }
}

}  // namespace gpuinfo
