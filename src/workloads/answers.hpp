// The expected results of a launch, and the check that finds which multiprocessors got them wrong.
#pragma once

#include <set>

#include "workloads/device_context.hpp"

namespace gpuinfo {

/// What put_result() in kernels/rounds.h writes.
struct ItemResult {
  uint32_t digest, stamp;
};

// Items repeat their problems, so each of these gives the results of one period.
/// The host's own results.
using Exact = std::vector<uint32_t>;
/// The lowest and highest float that the documented error allows.
using Bounded = std::vector<std::pair<float, float>>;
/// The result is not specified, but every multiprocessor must give the same one.
struct Voted {
  size_t period;
};

struct Expectation {
  std::string instruction;  ///< The class, as a failure names it.
  std::variant<Exact, Bounded, Voted> results;
};

/// The digests that FOR_EACH_ROUND leaves, from each problem's answer for each item of its team.
Exact after_rounds(const std::vector<uint32_t>& answers, size_t team_size, uint32_t rounds);

/// Checks every item's result for each class, and returns the units that gave them: see
/// kSchedulers. Throws a WrongResult that names the classes and, with `knows_units`, the
/// multiprocessors.
std::set<uint32_t> check_results(std::span<const ItemResult> results,
                                 const std::vector<Expectation>& classes, bool knows_units);

}  // namespace gpuinfo
