// The `alu` and `half` loads. The host makes the operands, and evaluates the same list of
// operations as the kernel.
#include "workloads/instruction_classes.hpp"
#include "workloads/opencl_builtins.hpp"

namespace gpuinfo {
namespace {

#include "workloads/kernels/operands.h"

/// Half of the time, an exponent near `other`, so that a sum keeps bits of both numbers. Otherwise
/// any exponent within `range`.
int exponent_beside(int other, int nearness, int range, RandomWords& random) {
  return random.one_in(2) ? std::clamp(other + random.between(-nearness, nearness), -range, range)
                          : random.between(-range, range);
}

/// Two factors and an addend. Some factors are equal, and some first ones are zero.
std::array<uint32_t, 3> random_triple(const FloatFormat& format, int range, RandomWords& random) {
  const int nearness = format.fraction_bits + 2, first = random.between(-range, range);
  const int second = exponent_beside(first, nearness, range, random);
  const int third = exponent_beside(first + second, nearness, range, random);
  std::array<uint32_t, 3> triple{};
  std::ranges::transform(std::array{first, second, third}, triple.begin(),
                         [&](int exponent) { return random_float(format, exponent, random); });
  if (random.one_in(16)) triple[0] = random.one_in(4) ? 0 : triple[1];
  return triple;
}

operands_t random_operands(bool half, bool denormals, RandomWords& random) {
  operands_t set{};
  const int rounded = random.between(-26, 30);
  set.p = random_float(kFp32, rounded, random);
  set.q = random_float(kFp32, std::max(exponent_beside(rounded, 3, 30, random), -26), random);
  for (int shift = 0; half && shift < 32; shift += 16) {
    const auto [a, b, c] = random_triple(kFp16, kFp16.bias(), random);
    const auto [x, y, z] = random_triple(kBf16, kBf16.bias(), random);
    set = {set.a | a << shift,
           set.b | b << shift,
           set.c | c << shift,
           set.x | x << shift,
           set.y | y << shift,
           set.z | z << shift,
           set.p,
           set.q};
  }
  if (half) return set;

  set.a = random();
  set.b = random.one_in(16) ? set.a : random();
  set.c = random();
  set.c = std::max(set.c >> random.between(0, 31), 2U);
  if (random.one_in(4)) set.c = -set.c | 0x80000000U;
  if (set.c == ~0U) set.c = 3;
  // No sum, product or quotient of numbers within 2^±40 is a denormal.
  const int range = denormals ? kFp32.bias() : 40;
  const auto [x, y, z] = random_triple(kFp32, range, random);
  set.x = x;
  set.y = y;
  set.z = z;
  const int narrowed = random.between(denormals ? -152 : -range, range);
  set.v = random_float(kFp64, narrowed, random);
  set.u = random_float(
      kFp64, exponent_beside(narrowed, kFp64.fraction_bits + 2, kFp64.bias(), random), random);
  return set;
}

std::vector<InstructionClass> operation_classes(bool half) {
#define CLASS GPUINFO_CLASS_ROW
  if (half) {
    return {
#include "workloads/kernels/half_operations.h"
    };
  }
  return {
#include "workloads/kernels/alu_operations.h"
  };
#undef CLASS
}

/// Adds a set's results to the answer of every class, whether or not the device has it.
void add_expected_results(const operands_t& set, uint32_t s, bool half, bool nvidia,
                          bool exact_division, uint32_t* answers) {
  using namespace opencl_builtins;
  const uint32_t a = set.a, b = set.b, c = set.c, x = set.x, y = set.y, z = set.z, p = set.p,
                 q = set.q;
  const uint64_t u = set.u, v = set.v;
#define CLASS(name, need, operations) operations++ answers;
#define OP(ptx, expression) *answers = absorb(*answers, static_cast<uint32_t>(expression));
#define OP64(ptx, expression) OP(ptx, expression) OP(ptx, (expression) >> 32)
#define NVIDIA_OP(ptx, expression) \
  if (nvidia) OP(ptx, expression)
#define EXACT_DIVISION exact_division
#define ON_HALVES(expression)                                                           \
  []([[maybe_unused]] double h, [[maybe_unused]] double i, [[maybe_unused]] double j) { \
    return expression;                                                                  \
  }
#define FP16(expression) on_both_halves(kFp16, a, b, c, ON_HALVES(expression))
#define BF16(expression) on_both_halves(kBf16, x, y, z, ON_HALVES(expression))
  if (half) {
#include "workloads/kernels/half_operations.h"  // NOLINT(readability-duplicate-include)
  } else {
#include "workloads/kernels/alu_operations.h"  // NOLINT(readability-duplicate-include)
  }
#undef CLASS
#undef OP
#undef OP64
#undef NVIDIA_OP
#undef EXACT_DIVISION
#undef ON_HALVES
#undef FP16
#undef BF16
}

Problems make_operation_problems(const ClassModule& module, bool half, uint32_t key,
                                 uint32_t rounds) {
  using Words = std::array<uint32_t, sizeof(operands_t) / 4>;
  const std::vector<InstructionClass> classes = operation_classes(half);
  const bool denormals = module.meets(Need::denormals),
             exact_division = module.meets(Need::exact_division);
  std::vector<uint32_t> answers(kChainPool * classes.size());
  RandomWords random(key);
  Problems problems;
  for (uint32_t step = 0; step < kOperandSets; ++step) {
    for (size_t entry = 0; entry < kChainPool; ++entry) {
      const operands_t set = random_operands(half, denormals, random);
      for (const uint32_t word : std::bit_cast<Words>(set)) problems.pool.push_back(word);
      add_expected_results(set, mix_bits(step + 1), half, module.sm() > 0, exact_division,
                           &answers[entry * classes.size()]);
    }
  }
  for (size_t i = 0; i < classes.size(); ++i) {
    if (!module.meets(classes[i].need)) continue;
    std::vector<uint32_t> own;
    for (size_t at = i; at < answers.size(); at += classes.size()) own.push_back(answers[at]);
    problems.classes.push_back({classes[i].name, after_rounds(own, 1, rounds)});
  }
  return problems;
}

Load operation_load(const ClassModule& module, bool half) {
  Load load = module.load(operation_classes(half), kOperandSets, {{"HALF", half}});
  load.make_problems = [module, half](uint32_t key, uint32_t rounds) {
    return make_operation_problems(module, half, key, rounds);
  };
  return load;
}

}  // namespace

Load alu_load(DeviceContext& device) {
  if (!device.capabilities().ieee_fp32)
    throw Unsupported{"the device does not guarantee round-to-nearest for floats"};
  const ClassModule module(device, "alu", "operations.cl", {50, 80, 89, 90});
  Load load = operation_load(module, false);
  if (module.sm() == 0 && module.meets(Need::exact_division))
    load.source.options = "-cl-fp32-correctly-rounded-divide-sqrt";
  return load;
}

Load half_load(DeviceContext& device) {
  const ClassModule module(device, "half", "operations.cl", {53, 80, 90});
  if (module.sm() == 0 && !device.capabilities().ieee_fp16)
    throw Unsupported{"the device has no IEEE-compliant half precision"};
  return operation_load(module, true);
}

}  // namespace gpuinfo
