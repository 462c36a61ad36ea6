// The `warp` and `sram` loads, whose kernels check themselves: see CHECK_EACH_ROUND.
#include "workloads/instruction_classes.hpp"
#include "workloads/patterns.hpp"

namespace gpuinfo {
namespace {

struct CheckedKernel {
  const char* name;
  std::vector<InstructionClass> classes;
  double operations;  ///< For one item, class and round.
  uint32_t scratch_cells = 0, local_cells = 0;
};

Load checked_load(const ClassModule& module, const CheckedKernel& kernel,
                  const Macros& macros = {}) {
  Load load = module.load(kernel.classes, kernel.operations, macros);
  load.kernel = kernel.name;
  load.scratch_cells = kernel.scratch_cells;
  load.make_problems = [module, kernel](uint32_t key, uint32_t rounds) {
    Problems problems{.pool = std::vector<uint32_t>(kPoolWords)};
    problems.pool[kKeyWord] = key;
    problems.pool[kCellsWord] = kernel.scratch_cells;
    problems.pool[kLocalCellsWord] = kernel.local_cells;
    uint32_t digest = 0;
    for (uint32_t round = 0; round < rounds; ++round)
      digest = absorb(digest, random_word(round, key));
    for (const auto& [name, need] : kernel.classes) {
      if (module.meets(need)) problems.classes.push_back({name, Exact(kTileCells, digest)});
    }
    return problems;
  };
  return load;
}

/// Each group goes through more than an L1 cache holds, and all together through the last cache.
uint32_t cells_for_caches(const Capabilities& caps) {
  // A multiple of the kernel's window, whatever the size of its groups.
  constexpr uint64_t kWindowBytes = 4 * kTileCells * kCellBytes;
  const uint64_t share = std::min(caps.cache_bytes, 256 * kMiB) / caps.units;
  const uint64_t bytes = caps.is_cpu ? kWindowBytes : std::max(share, 256 * kKiB);
  return divide_up(bytes, kWindowBytes) * kWindowBytes / kCellBytes;
}

}  // namespace

Load warp_load(DeviceContext& device) {
  const ClassModule module(device, "warp", "warp.cl", {50, 70, 80, 90});
  Load load = checked_load(module, {"solve", {WARP_CLASSES(GPUINFO_CLASS_ROW)}, 1, kTileCells});
  if (module.sm() == 0) load.source.options = device.capabilities().subgroup_option;
  return load;
}

std::vector<Load> sram_loads(DeviceContext& device) {
  const Capabilities& caps = device.capabilities();
  const ClassModule module(device, "sram", "sram.cl", {50, 75, 80, 90});
  // Some OpenCL drivers reserve a little local memory. A CPU's local memory is only ordinary RAM.
  const uint64_t local_bytes =
      device.api() == Api::cuda
          ? std::max(caps.dynamic_local_bytes, caps.local_bytes)
          : std::clamp(caps.local_bytes, kKiB, caps.is_cpu ? 16 * kKiB : 256 * kKiB) - 256;
  const auto local_cells = static_cast<uint32_t>(local_bytes / kCellBytes);
  const int registers = module.sm() > 0 ? kNvidiaRegisters : caps.is_cpu ? 8 : 96;
  const Macros macros = {{"LOCAL_CELLS", local_cells}, {"REGISTERS", registers}};
  const uint32_t cache_cells = cells_for_caches(caps);

  // An operation is a word that is read back. Every word is read twice: once plain and once
  // inverted.
  const auto reads = [](uint32_t cells) { return 2.0 * 4 * cells / +kTileCells; };
  Load shared = checked_load(
      module, {"solve_shared", {SHARED_CLASSES(GPUINFO_CLASS_ROW)}, 0, 2 * kTileCells, local_cells},
      macros);
  shared.operations_per_round = reads(local_cells);
  // Where a group cannot have all of a multiprocessor's shared memory, several together do.
  shared.groups_per_unit = 4;
  if (device.api() == Api::cuda) shared.dynamic_local_bytes = local_bytes;
  shared.maps_scratch = module.meets(Need::bulk_copy);
  Load caches = checked_load(
      module,
      {"solve_caches", {CACHE_CLASSES(GPUINFO_CLASS_ROW)}, 2 * reads(cache_cells), cache_cells},
      macros);
  caches.groups_per_unit = 1;
  return {checked_load(module,
                       {"solve_registers",
                        {REGISTER_CLASSES(GPUINFO_CLASS_ROW)},
                        static_cast<double>(registers)},
                       macros),
          shared, caches};
}

}  // namespace gpuinfo
