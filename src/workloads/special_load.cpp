// The `special` load. The errors are those of the PTX manual for NVIDIA's instructions, and the
// larger of OpenCL's two profiles for its functions.
#include <bit>
#include <cmath>

#include "workloads/float_format.hpp"
#include "workloads/instruction_classes.hpp"
#include "workloads/patterns.hpp"

namespace gpuinfo {
namespace {

#include "workloads/kernels/special.h"

double float_ulp(double value) { return std::ldexp(1.0, std::ilogb(value) - kFp32.fraction_bits); }

struct Approximation {
  double (*exact)(double x);
  double (*ptx_error)(double x, double result);
  int opencl_ulps;
  int lowest_exponent, highest_exponent;  ///< Of the inputs. They keep denormals out.
  bool positive = false;
};

/// In the order of SPECIAL_CLASSES. PTX counts its ulps from the correctly rounded result.
constexpr Approximation kApproximations[] = {
    {[](double x) { return std::exp2(x); }, [](double, double y) { return 2.5 * float_ulp(y); }, 4,
     -24, 5},
    {[](double x) { return std::log2(x); },
     [](double x, double y) { return 0x1p-22 * (x > 0.5 && x < 2 ? 1 : std::abs(y)); }, 4, -125,
     126, true},
    {[](double x) { return 1 / x; }, [](double, double y) { return 1.5 * float_ulp(y); }, 3, -124,
     124},
    {[](double x) { return 1 / std::sqrt(x); },
     [](double, double y) { return std::exp2(-22.9) * y; }, 4, -125, 126, true},
    {[](double x) { return std::sin(x); }, [](double, double) { return std::exp2(-20.5); }, 4, -12,
     1},
    {[](double x) { return std::tanh(x); }, [](double, double y) { return 0x1p-11 * std::abs(y); },
     5, -16, 4}};

/// Rounded outward.
std::pair<float, float> bounds_around(double exact, double error) {
  return {std::nextafter(static_cast<float>(exact - error), -HUGE_VALF),
          std::nextafter(static_cast<float>(exact + error), HUGE_VALF)};
}

/// Adds the inputs to the pool.
Bounded make_samples(const Approximation& function, bool ptx, RandomWords& random,
                     std::vector<uint32_t>& pool) {
  Bounded bounds;
  for (int i = 0; i < kSpecialSamples; ++i) {
    const int exponent = random.between(function.lowest_exponent, function.highest_exponent);
    pool.push_back(random_float(kFp32, exponent, random) & (function.positive ? 0x7fffffffU : ~0U));
    const double x = std::bit_cast<float>(pool.back()), exact = function.exact(x);
    // log2(1) is the only zero.
    const double ulp = exact == 0 ? 0 : float_ulp(exact);
    bounds.push_back(
        bounds_around(exact, ptx ? function.ptx_error(x, exact) : function.opencl_ulps * ulp));
  }
  return bounds;
}

}  // namespace

Load special_load(DeviceContext& device) {
  const ClassModule module(device, "special", "special.cl", {50, 75});
  const std::vector<InstructionClass> classes = {SPECIAL_CLASSES(GPUINFO_CLASS_ROW)};
  Load load = module.load(classes, kSpecialBatch);
  const bool ptx = module.sm() > 0;
  if (ptx) {
    // One warp for each scheduler: a group that takes all the shared memory has its multiprocessor
    // to itself.
    load.groups_per_unit = 1;
    load.largest_group = 32 * kSchedulers;
    load.dynamic_local_bytes = device.capabilities().dynamic_local_bytes;
    load.input_coverage = std::make_shared<InputCoverage>();
  }
  const size_t team =
      ptx ? 32 : group_size_for(device.capabilities(), device.kernel(load.source, load.kernel));
  load.make_problems = [=, coverage = load.input_coverage](uint32_t key, uint32_t rounds) {
    Problems problems;
    problems.inputs =
        coverage ? coverage->take(key, team * kSpecialBatch * rounds) : InputCoverage::Run{key};
    problems.pool = {problems.inputs.first};
    RandomWords random(key);
    for (size_t i = 0; i < classes.size(); ++i) {
      if (!module.meets(classes[i].need)) continue;
      problems.classes.push_back({classes[i].name, Voted{team}});
      problems.classes.push_back(
          {classes[i].name, make_samples(kApproximations[i], ptx, random, problems.pool)});
    }
    return problems;
  };
  return load;
}

}  // namespace gpuinfo
