// The loads of kernels/rounds.h, with the host code that computes their expected answers.
#pragma once

#include "workloads/answers.hpp"
#include "workloads/input_coverage.hpp"

namespace gpuinfo {

struct Problems {
  std::vector<uint32_t> pool;
  std::vector<Expectation> classes;
  InputCoverage::Run inputs{};  ///< For a load that has `input_coverage`.
};

struct Load {
  Source source;
  double operations_per_round;  ///< Of one item.
  std::function<Problems(uint32_t key, uint32_t rounds)> make_problems;
  std::string instruction;                             ///< Its classes, with commas between them.
  std::map<std::string, std::string> skipped_classes;  ///< Each with the reason.

  std::string kernel = "solve";
  double launch_seconds = 0.025;  ///< In a phase that runs for a time.
  unsigned groups_per_unit = 8, largest_group = 256;
  unsigned dynamic_local_bytes = 0;
  uint32_t scratch_cells = 0;  ///< Of 16 bytes, for each group: a fourth argument.
  bool maps_scratch = false;   ///< A fifth argument, for the bulk copy engine.
  std::shared_ptr<InputCoverage> input_coverage;
};

enum class TensorFormat { bf16, fp16, tf32, fp8, int8, fp64 };
GPUINFO_ENUM_NAMES(TensorFormat, "bf16", "fp16", "tf32", "fp8", "int8", "fp64")

// Each throws Unsupported if the device lacks the unit.
Load fp32_load(DeviceContext& device);
Load fp64_load(DeviceContext& device);
Load int_load(DeviceContext& device);
Load local_load(DeviceContext& device);
Load alu_load(DeviceContext& device);
Load half_load(DeviceContext& device);
Load special_load(DeviceContext& device);
Load warp_load(DeviceContext& device);
std::vector<Load> sram_loads(DeviceContext& device);
Load tensor_load(DeviceContext& device, TensorFormat format);
/// Operands of every size, for each floating-point format that the device has.
std::vector<Load> tensor_range_loads(DeviceContext& device);

}  // namespace gpuinfo
