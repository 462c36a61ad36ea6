#include "workloads/peer_route.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

/// Up to this size, the host checks each byte, and that the guard bytes after the data are
/// unchanged.
constexpr uint64_t kLargestReadBack = 64 * kKiB, kGuardBytes = 64;

uint64_t in_whole_cells(uint64_t bytes) { return divide_up(bytes, kCellBytes) * kCellBytes; }

void copy_by_kernel(DeviceContext& device, const Buffer& from, const Buffer& to, uint64_t bytes) {
  static const Source source = embedded_source("peer", {"peer.cl"});
  const Kernel& kernel = device.kernel(source, "copy_cells");
  const unsigned group = group_size_for(device.capabilities(), kernel);
  const auto groups = static_cast<unsigned>(divide_up(bytes, kCellBytes * group * kCopiesPerItem));
  device.queue().launch(kernel, {{groups, 1, 1}, {group, 1, 1}},
                        {&from, &to, static_cast<uint32_t>(bytes)});
}

}  // namespace

void prepare_for_peers(DeviceContext& device) {
  constexpr uint64_t kBytes = 4 * kKiB;
  const auto first = device.context().allocate(kBytes), second = device.context().allocate(kBytes);
  PatternTester tester(device, FindingId::wrong_result);
  const Pattern pattern{.key = static_cast<uint32_t>(fresh_seed())};
  tester.write({first.get(), kBytes}, pattern);
  // OpenCL gives a kernel no pointer to another device's memory.
  device.api() == Api::cuda ? copy_by_kernel(device, *first, *second, kBytes)
                            : device.queue().copy(*first, *second, kBytes);
  tester.check({second.get(), kBytes}, pattern);
  tester.verify();
  tester.verify_sample({second.get(), kBytes}, pattern);
}

PeerEnd::PeerEnd(DeviceContext& owner, uint64_t bytes) : size(bytes), owner_(owner) {
  share(owner);
  source = context().allocate(bytes);
  target = context().allocate(bytes);
  tester.emplace(*this, FindingId::wrong_result);
}

Queue& PeerRoute::queue_of(Transfer transfer) const {
  // OpenCL runs a command on its queue's device, so only the receiver's queue leaves the data on
  // the receiver.
  const bool sender_runs = transfer == Transfer::kernel_write ||
                           (transfer == Transfer::copy && sender_.api() == Api::cuda);
  return (sender_runs ? sender_ : receiver_).queue();
}

void PeerRoute::prepare(Transfer transfer, uint64_t bytes) {
  transfer_ = transfer;
  bytes_ = bytes;
  pattern_.key = random_word(transfers_++, key_);
  const auto write = [&] {
    sender_.tester->write({sender_.source.get(), in_whole_cells(bytes)}, pattern_);
  };
  const auto poison = [&] {
    if (poisons)
      receiver_.queue().fill(*receiver_.target,
                             std::min(in_whole_cells(bytes) + kGuardBytes, receiver_.size),
                             kPoison);
  };
  // The transfer's own queue goes last, so that it is still busy while the transfer is enqueued.
  const bool sender_runs = &queue() == &sender_.queue();
  sender_runs ? poison() : write();
  (sender_runs ? receiver_ : sender_).queue().finish();
  sender_runs ? write() : poison();
}

void PeerRoute::start() {
  switch (transfer_) {
    case Transfer::staged: return stage_on_host();
    case Transfer::copy: return queue().copy(*sender_.source, *receiver_.target, bytes_);
    case Transfer::kernel_write:
      return copy_by_kernel(sender_, *sender_.source, *receiver_.target, bytes_);
    case Transfer::kernel_read:
      return copy_by_kernel(receiver_, *sender_.source, *receiver_.target, bytes_);
    case Transfer::migrate: return queue().migrate(*sender_.source);
  }
}

/// One half of the host's buffer is filled while the other is emptied.
void PeerRoute::stage_on_host() {
  const uint64_t piece = std::max(64 * kKiB, sender_.size / 32);
  if (!staging_) staging_ = sender_.context().pin(2 * piece);
  for (uint64_t offset = 0; offset < bytes_; offset += piece) {
    const auto half =
        staging_->bytes().subspan(offset / piece % 2 * piece, std::min(piece, bytes_ - offset));
    sender_.queue().read(*sender_.source, offset, half);
    sender_.queue().finish();
    receiver_.queue().finish();
    receiver_.queue().write(*receiver_.target, offset, half);
    receiver_.queue().flush();
  }
  receiver_.queue().finish();
}

void PeerRoute::verify() {
  if (bytes_ <= kLargestReadBack) return verify_on_host();
  try {
    const Buffer* arrived =
        (transfer_ == Transfer::migrate ? sender_.source : receiver_.target).get();
    receiver_.tester->check({arrived, bytes_}, pattern_);
    receiver_.tester->verify();
  } catch (WrongResult& wrong) {
    const std::string size = format_bytes(static_cast<double>(bytes_));
    wrong.summary = wrong.errors == bytes_ / kCellBytes
                        ? "nothing of " + size + " arrived intact"
                        : fmt::format("of {}, {} of 16 bytes arrived wrong", size,
                                      count_of(wrong.errors, "cell"));
    throw;
  }
}

void PeerRoute::verify_on_host() {
  constexpr auto kUntouched = static_cast<std::byte>(kPoison);
  std::vector<std::byte> expected(in_whole_cells(bytes_)), got(bytes_ + kGuardBytes);
  write_pattern_on_host(expected, pattern_);
  expected.resize(bytes_);
  expected.resize(got.size(), kUntouched);
  receiver_.queue().read(*receiver_.target, 0, got);
  receiver_.queue().finish();
  const auto [wrong, right] = std::ranges::mismatch(got, expected);
  if (wrong == got.end()) return;
  const auto offset = static_cast<uint64_t>(wrong - got.begin());
  const auto is_poison = [](std::byte byte) { return byte == kUntouched; };
  const char* what = offset >= bytes_ ? "were copied, and the memory after them was overwritten"
                     : std::ranges::all_of(got, is_poison)      ? "never arrived"
                     : std::all_of(wrong, got.end(), is_poison) ? "arrived truncated"
                                                                : "arrived corrupted";
  throw WrongResult{
      .summary = fmt::format("{} bytes {}", bytes_, what),
      .evidence = {fmt::format(
          "at offset {:#x}: expected {:#04x}, got {:#04x}; the target was filled with {:#04x}",
          offset, static_cast<int>(*right), static_cast<int>(*wrong), kPoison)}};
}

}  // namespace gpuinfo
