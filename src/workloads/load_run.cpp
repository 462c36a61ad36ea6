#include "workloads/load_run.hpp"

#include <fmt/format.h>

#include "workloads/patterns.hpp"

namespace gpuinfo {
namespace {

LaunchShape shape_for(const Load& load, const Capabilities& caps, const Kernel& kernel) {
  return {{caps.units * (caps.is_cpu ? 2 : load.groups_per_unit), 1, 1},
          {std::min(load.largest_group, group_size_for(caps, kernel)), 1, 1},
          load.dynamic_local_bytes};
}

}  // namespace

LoadRun::LoadRun(DeviceContext& device, Load load)
    : device_(device),
      load_(std::move(load)),
      kernel_(device.kernel(load_.source, load_.kernel)),
      shape_(shape_for(load_, device.capabilities(), kernel_)),
      items_(uint64_t{shape_.groups[0]} * shape_.group_size[0]),
      queue_(device.context().make_queue()) {
  if (load_.scratch_cells > 0)
    scratch_ = device.context().allocate(kCellBytes * load_.scratch_cells * shape_.groups[0]);
}

uint32_t LoadRun::calibrate(double seconds, uint32_t key) {
  constexpr double kMostRounds = 1 << 16;
  for (uint32_t rounds = 1, tries = 0;; ++tries) {
    device_.check_in();
    prepare(key + tries, rounds);
    const double shortfall = seconds / launch_and_wait();
    verify();
    // The first launch may include compilation.
    if (tries == 0) continue;
    rounds =
        static_cast<uint32_t>(std::clamp(rounds * std::min(shortfall, 16.0), 1.0, kMostRounds));
    if (shortfall < 16 || rounds == kMostRounds) return rounds;
  }
}

void LoadRun::prepare(uint32_t key, uint32_t rounds) {
  problems_ = load_.make_problems(key, rounds);
  key_ = key;
  rounds_ = rounds;
  const auto bytes = std::as_bytes(std::span(problems_.pool));
  const uint64_t result_bytes = items_ * problems_.classes.size() * sizeof(ItemResult);
  if (!fetched_) {
    pool_ = device_.context().allocate(bytes.size());
    staged_pool_ = device_.context().pin(bytes.size());
    results_ = device_.context().allocate(result_bytes);
    fetched_ = device_.context().pin(result_bytes);
  }
  std::ranges::copy(bytes, staged_pool_->bytes().begin());
  queue_->write(*pool_, 0, staged_pool_->bytes());
  queue_->fill(*results_, result_bytes, kPoison);
}

void LoadRun::launch() {
  std::vector<Argument> arguments = {pool_.get(), results_.get(), rounds_};
  if (scratch_) arguments.emplace_back(scratch_.get());
  if (load_.maps_scratch) {
    const uint32_t rows = shape_.groups[0] * load_.scratch_cells / kTileCells * kTileRows;
    arguments.emplace_back(TensorMap{scratch_.get(), kTileRowWords, rows, kTileRows});
  }
  queue_->launch(kernel_, shape_, arguments);
  queue_->flush();
}

double LoadRun::launch_and_wait() {
  queue_->finish();
  const auto start = Clock::now();
  launch();
  queue_->finish();
  return seconds_since(start);
}

double LoadRun::verify() try {
  queue_->read(*results_, 0, fetched_->bytes());
  queue_->finish();
  const Capabilities& caps = device_.capabilities();
  const std::set<uint32_t> units = check_results(view_as<ItemResult>(fetched_->bytes()),
                                                 problems_.classes, caps.compute_capability > 0);
  for (const uint32_t unit : units) multiprocessors_seen_.insert(unit / kSchedulers);
  if (load_.input_coverage && units.size() >= size_t{caps.units} * kSchedulers)
    load_.input_coverage->prove(problems_.inputs);
  return static_cast<double>(items_) * rounds_ * load_.operations_per_round;
} catch (WrongResult& wrong) {
  wrong.evidence.push_back(fmt::format("{} with key {:#010x}", count_of(rounds_, "round"), key_));
  throw;
}

std::string LoadRun::reference() const {
  const auto& results = problems_.classes.back().results;
  return std::holds_alternative<Exact>(results)   ? "host"
         : std::holds_alternative<Voted>(results) ? "vote"
                                                  : "bounds and vote";
}

}  // namespace gpuinfo
