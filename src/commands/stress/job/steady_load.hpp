// The two ways in which a phase runs its loads: for a time, or once on every multiprocessor.
#pragma once

#include <deque>

#include "commands/stress/job/phase.hpp"
#include "workloads/load_run.hpp"

namespace gpuinfo {

/// Takes the loads in turn, with two launches in flight so that the device works while the host
/// checks.
class SteadyLoad {
 public:
  SteadyLoad(PhaseRun& phase, const std::vector<Load>& loads);

  /// The steps that launch every load.
  int cycle() const { return static_cast<int>(runs_.size()); }
  void step();
  void drain();
  /// Drains, and runs a few more launches if some multiprocessor has not been tested yet.
  void finish();

 private:
  void verify_oldest();

  PhaseRun& phase_;
  size_t loads_;
  std::deque<LoadRun> runs_;
  std::vector<uint32_t> rounds_;
  std::deque<LoadRun*> in_flight_;
  size_t steps_ = 0, reached_ = 0;
};

void run_on_every_multiprocessor(PhaseRun& phase, const std::vector<Load>& loads);

}  // namespace gpuinfo
