#include "fakes/running_cuda/kernel_run.hpp"

#include <cstring>
#include <list>

#include "fakes/running_cuda/memory.hpp"
#include "fakes/running_cuda/peer_paths.hpp"

namespace fake::cuda {
namespace {

/// The reads of an allocation in one launch, or the writes.
struct Use {
  std::shared_ptr<Allocation> allocation;
  bool writes;
  Mapping mapping;
  std::vector<std::byte> stand_in;  ///< What the kernel gets in the allocation's place, if any.
  PeerFault fault = PeerFault::none;

  void use_stand_in() {
    stand_in.assign(allocation->data.get(), allocation->data.get() + allocation->size);
    mapping.data = stand_in.data();
  }
  std::span<std::byte> touched_part_of(std::byte* whole) const {
    return {whole + mapping.first, whole + mapping.end};
  }
};

std::optional<Transfer> transfer_of(int gpu, const Allocation& allocation, bool writes,
                                    uint64_t bytes = 0) {
  if (allocation.on_host || allocation.gpu == gpu) return std::nullopt;
  return writes ? Transfer{Route::kernel_write, gpu, allocation.gpu, bytes}
                : Transfer{Route::kernel_read, allocation.gpu, gpu, bytes};
}

bool is_given_faulty_path(const Kernel& kernel, const Launch& launch, int gpu) {
  for (const auto& [offset, bytes] : kernel.parameters) {
    uint64_t address = 0;
    if (bytes == sizeof address) std::memcpy(&address, &launch.parameters[offset], bytes);
    const auto allocation = allocation_at(address);
    for (const bool writes : {false, true}) {
      const auto transfer = allocation ? transfer_of(gpu, *allocation, writes) : std::nullopt;
      if (transfer && is_faulty(*transfer)) return true;
    }
  }
  return false;
}

/// Adds to `uses` what the kernel touches. In a rehearsal it works on copies.
void run_over(std::list<Use>& uses, const Kernel& kernel, const Launch& launch,
              const Context& context, bool rehearsal) {
  const Unlocked unlocked;
  interpret(kernel, launch, [&](uint64_t address, bool writes) -> Mapping& {
    for (Use& use : uses) {
      if (use.writes == writes && use.mapping.holds(address, 1)) return use.mapping;
    }
    const std::lock_guard lock(driver().mutex);
    const auto allocation = allocation_at(address);
    require(allocation && can_touch(context, *allocation), kIllegalAddress);
    const auto other_way = std::ranges::find(uses, allocation, &Use::allocation);
    const bool is_known = other_way != uses.end();
    Use& use = uses.emplace_back(
        Use{allocation, writes, {allocation->address, allocation->size, allocation->data.get()}});
    if (rehearsal && is_known) use.mapping.data = other_way->mapping.data;
    if (rehearsal && !is_known) use.use_stand_in();
    return use.mapping;
  });
}

Outcome begin_transfers(std::list<Use>& uses, int gpu) {
  Outcome outcome;
  for (Use& use : uses) {
    if (const auto transfer = transfer_of(gpu, *use.allocation, use.writes, use.mapping.bytes))
      use.fault = begin_transfer(*transfer, outcome);
  }
  return outcome;
}

/// Gives the kernel the memory itself, or what it looks like through a path that corrupts data.
void take_places(Use& use) {
  std::byte* real = use.mapping.data = use.allocation->data.get();
  if (use.fault == PeerFault::none || use.fault == PeerFault::slow) return;
  use.use_stand_in();
  if (use.writes) return;
  const auto seen = use.touched_part_of(use.mapping.data);
  std::ranges::fill(seen, std::byte{0xff});
  deliver(seen, real + use.mapping.first, use.fault);
}

}  // namespace

Outcome run_kernel(const Kernel& kernel, const Launch& launch, const Context& context) {
  // A fault needs to know which way data will move, and where its middle and its end are.
  const bool rehearsal = is_given_faulty_path(kernel, launch, context.gpu);
  std::list<Use> uses;
  run_over(uses, kernel, launch, context, rehearsal);
  Outcome outcome = begin_transfers(uses, context.gpu);
  if (!rehearsal || outcome.hangs) return outcome;

  const auto start = Clock::now();
  std::ranges::for_each(uses, take_places);
  run_over(uses, kernel, launch, context, false);
  for (const Use& use : uses) {
    std::byte* real = use.allocation->data.get();
    if (use.writes && use.mapping.data != real)
      deliver(use.touched_part_of(real), use.mapping.data + use.mapping.first, use.fault);
  }
  if (!outcome.duration) outcome.duration = Clock::now() - start;
  return outcome;
}

}  // namespace fake::cuda
