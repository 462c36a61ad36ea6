// Filling memory with patterns and proving that it holds them, on the device and on the host.
#pragma once

#include "workloads/tally.hpp"

namespace gpuinfo {

constexpr uint64_t kCellBytes = 16;

struct Pattern {
  uint32_t kind = kRandomPattern;
  uint32_t key = 0;

  /// What a solid or own-address pattern turns into when it is inverted.
  Pattern inverted() const { return {kind, ~key}; }
};

/// A buffer, and its offset among the buffers that are tested together. The size and the offset are
/// multiples of a cell.
struct Extent {
  const Buffer* buffer;
  uint64_t bytes;
  uint64_t offset = 0;
};

/// Enqueues on the device's queue. Nothing is proven until verify().
class PatternTester {
 public:
  enum class Then { keep, invert };

  /// A mismatch is thrown as a WrongResult with this finding id.
  PatternTester(DeviceContext& device, FindingId finding_id);

  void write(const Extent& extent, Pattern pattern);
  void check(const Extent& extent, Pattern pattern, Then then = Then::keep);
  /// Waits, and throws unless every cell checked since the last call, all of one pattern, was
  /// right.
  void verify();
  /// Reads a few pages back, including the first and the last, and checks them on the host. This
  /// catches a device that makes the same mistake when it writes and when it checks.
  void verify_sample(const Extent& extent, Pattern pattern);
  /// Throws unless `bytes`, which lie at `offset`, hold the pattern.
  void verify_on_host(std::span<std::byte> bytes, Pattern pattern, uint64_t offset = 0) const;

 private:
  void sweep(const Kernel& kernel, const Extent& extent, Pattern pattern,
             const std::vector<Argument>& more);
  [[noreturn]] void throw_mismatch(uint64_t cells, const Tally::Mismatch& first,
                                   Pattern pattern) const;

  DeviceContext& device_;
  FindingId finding_id_;
  const Kernel& write_;
  const Kernel& check_;
  Tally tally_;
  Pattern checked_;
};

void write_pattern_on_host(std::span<std::byte> bytes, Pattern pattern);

/// A size for a kernel's work-groups: a power of two, up to 256.
unsigned group_size_for(const Capabilities& capabilities, const Kernel& kernel);

}  // namespace gpuinfo
