#pragma once

#include "commands/kernel/arguments.hpp"
#include "workloads/device_context.hpp"

namespace gpuinfo {

constexpr uint64_t kGuardBandBytes = 64 * kKiB;

/// The buffer of one of the user's arguments, between two guard bands.
class ArgumentBuffer {
 public:
  /// Bytes outside the buffer that changed, counted from its start.
  struct Overrun {
    int64_t first, end;
  };
  using PieceVisitor = std::function<void(uint64_t offset, std::span<const std::byte> before,
                                          std::span<const std::byte> after)>;

  ArgumentBuffer(DeviceContext& device, const BoundArgument& argument, bool guarded);

  const BoundArgument& argument() const { return argument_; }
  const Buffer* buffer() const { return inner_ ? inner_.get() : whole_.get(); }

  /// Restores the data, and gives the bands a new pattern. Returns the seconds of the data's copy.
  double reset();
  std::vector<Overrun> find_overruns();
  /// Reads the data back piece by piece, and returns the seconds of that copy.
  double visit(const PieceVisitor& visitor);

 private:
  void read_initial(uint64_t offset, std::span<std::byte> to) const;
  std::array<uint64_t, 2> band_offsets() const { return {0, guard_bytes_ + argument_.bytes}; }

  DeviceContext& device_;
  const BoundArgument& argument_;
  uint64_t guard_bytes_;
  std::vector<std::byte> pattern_;
  size_t resets_ = 0;
  std::unique_ptr<Buffer> whole_, inner_;
};

}  // namespace gpuinfo
