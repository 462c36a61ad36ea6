#pragma once

#include <set>

#include "commands/peer/dispatcher.hpp"
#include "commands/stress/monitor.hpp"
#include "harness/test_dispatcher.hpp"

namespace gpuinfo {

/// Starts the load on all devices together once their sensors respond, and then the load on their
/// pairs. Stops both if a device gets too hot, or at the first fault with --fail-fast.
class StressCoordinator {
 public:
  StressCoordinator(TestDispatcher& dispatcher, Monitor& monitor, const StressOptions& options,
                    const TestResults& results, PeerDispatcher& pairs);

  void tick();
  bool started() const { return started_; }

 private:
  /// In a sweep, devices start one after another, each once the last has timed its copies.
  void pass_link_on();

  TestDispatcher& dispatcher_;
  Monitor& monitor_;
  const StressOptions& options_;
  const TestResults& results_;
  PeerDispatcher& pairs_;
  std::set<const TestDispatcher::Member*> ready_, had_link_;
  const TestDispatcher::Member* on_link_ = nullptr;
  Clock::time_point first_ready_ = Clock::now();
  bool started_ = false, links_free_ = false;
};

}  // namespace gpuinfo
