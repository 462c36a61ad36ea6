// Moving data from one device to another, and proving that it arrived.
#pragma once

#include "workloads/patterns.hpp"

namespace gpuinfo {

enum class Transfer {
  staged,        ///< Down to the host, and up from there.
  copy,          ///< By the driver: direct with peer access, and otherwise on a route of its own.
  kernel_write,  ///< By a kernel of the sender.
  kernel_read,   ///< By a kernel of the receiver.
  migrate        ///< OpenCL moves the sender's whole buffer.
};

/// Builds what a PeerEnd needs, and proves that the device works alone. Throws WrongResult.
void prepare_for_peers(DeviceContext& device);

/// One device's side of a pair: a queue and two buffers, on the context of `owner`.
class PeerEnd final : public DeviceContext {
 public:
  PeerEnd(DeviceContext& owner, uint64_t bytes);
  void check_in() override { owner_.check_in(); }

  uint64_t size;
  std::unique_ptr<Buffer> source, target;
  std::optional<PatternTester> tester;

 private:
  void enter_stage(std::optional<std::string_view> /*name*/) override {}

  DeviceContext& owner_;
};

/// One direction of a pair. Each transfer has new data, which depends on the address and on `key`.
class PeerRoute {
 public:
  PeerRoute(PeerEnd& sender, PeerEnd& receiver, uint32_t key)
      : sender_(sender), receiver_(receiver), key_(key) {}

  /// Writes the data, and fills the target with kPoison. Some of that may still be running on
  /// queue() afterwards.
  void prepare(Transfer transfer, uint64_t bytes);
  /// The queue that carries the prepared transfer.
  Queue& queue() const { return queue_of(transfer_); }
  Queue& queue_of(Transfer transfer) const;
  /// Starts the prepared transfer. A staged transfer is complete when this returns.
  void start();
  /// Has the receiver check every byte, once queue() has finished. Throws WrongResult.
  void verify();

  /// If this is false, a lost transfer is detected because the target still has the previous
  /// transfer's data.
  bool poisons = true;

 private:
  void stage_on_host();
  void verify_on_host();

  PeerEnd &sender_, &receiver_;
  uint32_t key_;
  uint64_t transfers_ = 0, bytes_ = 0;
  Transfer transfer_ = Transfer::staged;
  Pattern pattern_;
  std::unique_ptr<PinnedMemory> staging_;
};

}  // namespace gpuinfo
