#include "diagnosis/refused_memory.hpp"

#include "base/units.hpp"
#include "diagnosis/health.hpp"
#include "snapshot/memory_refusal.hpp"
#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

/// What may keep this process from memory that NVML shows as free.
std::optional<std::string> possible_memory_limit(const Snapshot& snapshot,
                                                 const PhysicalDevice& known) {
  constexpr int kNoOvercommit = 2;
  const System& system = snapshot.system;
  const MemoryLimits& host = snapshot.memory;
  const auto& processes = known.sensors.processes.value;
  if (known.device.parent) return "it is a MIG instance";
  if (known.sensors.settings.virtual_gpu || system.wsl) return "it is a virtual GPU";
  if (!known.has_links() || !known.copies_over_pcie()) return "the host may use its memory";
  if (system.variable("CUDA_MPS_PINNED_DEVICE_MEM_LIMIT") ||
      system.variable("CUDA_MPS_PIPE_DIRECTORY"))
    return "MPS may limit its memory";
  if (host.address_space_bytes || host.data_bytes || host.overcommit_mode == kNoOvercommit)
    return "the address space of this process is limited";
  if (host.available_bytes.value_or(kGiB) < 256 * kMiB) return "the host is short of memory";
  if (!processes) return "its processes cannot be listed";
  if (system.container && !processes->complete)
    return "this container may share it with processes that are not visible";
  return std::nullopt;
}

std::optional<uint64_t> free_bytes_at_refusal(const Result& result) {
  const auto found = result.details.find(kFreeBytesAtRefusal);
  if (found == result.details.end() || !found->is_number_unsigned()) return std::nullopt;
  return found->get<uint64_t>();
}

}  // namespace

RefusedMemory judge_refused_memory(const Snapshot& snapshot, const PhysicalDevice& known,
                                   const std::vector<Result>& results) {
  constexpr uint64_t kNearlyFullBytes = kGiB, kOwnContextsBytes = 2 * kGiB;
  if (!known.device.is_gpu() || occupancy_of(known.sensors).state == UseState::busy) return {};
  const auto free_before = known.sensors.memory_free_bytes.value;
  RefusedMemory verdict;
  for (const Result& result : results) {
    if (result.device != known.index() || !result.out_of_memory) continue;
    const auto free = free_bytes_at_refusal(result);
    if (free && *free < kNearlyFullBytes) continue;
    if (const auto limit = possible_memory_limit(snapshot, known)) {
      verdict.doubt = limit;
    } else if (!free || !free_before) {
      verdict.doubt = "its free memory at that moment is not known";
    } else if (*free + kOwnContextsBytes < *free_before) {
      verdict.doubt = "another process may have started to use it";
    } else if (!result.details.contains(kSmallBufferRefused)) {
      verdict.doubt = "its memory was free, but the host or MPS may have set a limit";
    } else {
      return {Finding{.id = FindingId::context_failed,
                      .device = known.index(),
                      .summary = "Allocations fail although memory is free",
                      .evidence = {result.key + ": " + result.reason.value_or(""),
                                   "a buffer of a few KiB was refused too, while NVML showed " +
                                       format_bytes(static_cast<double>(*free)) + " free"},
                      .fix = "Look for the cause in the kernel log, then reset the GPU or reboot." +
                             reset_command(known.device)}};
    }
  }
  return verdict;
}

}  // namespace gpuinfo
