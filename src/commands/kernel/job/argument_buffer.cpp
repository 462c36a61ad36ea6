#include "commands/kernel/job/argument_buffer.hpp"

#include "workloads/host_data.hpp"

namespace gpuinfo {
namespace {

constexpr uint64_t kArgumentPieceBytes = 16 * kMiB;

}  // namespace

ArgumentBuffer::ArgumentBuffer(DeviceContext& device, const BoundArgument& argument, bool guarded)
    : device_(device),
      argument_(argument),
      guard_bytes_(guarded ? kGuardBandBytes : 0),
      pattern_(guard_bytes_),
      whole_(device.context().allocate(argument.bytes + 2 * guard_bytes_)),
      inner_(guarded ? device.context().part_of(*whole_, guard_bytes_, argument.bytes) : nullptr) {}

void ArgumentBuffer::read_initial(uint64_t offset, std::span<std::byte> to) const {
  if (argument_.file) read_argument_data(*argument_.file, offset, to);
}

double ArgumentBuffer::reset() {
  Queue& queue = device_.queue();
  double seconds = 0;
  if (!argument_.file) queue.fill(*whole_, argument_.bytes + 2 * guard_bytes_, 0);
  std::vector<std::byte> piece;
  for (uint64_t at = 0; argument_.file && at < argument_.bytes; at += piece.size()) {
    device_.check_in();
    piece.resize(std::min(kArgumentPieceBytes, argument_.bytes - at));
    read_initial(at, piece);
    const auto start = Clock::now();
    queue.write(*whole_, guard_bytes_ + at, piece);
    queue.finish();
    seconds += seconds_since(start);
  }
  if (guard_bytes_ == 0) return seconds;
  // Read as floats of any width, the first two patterns are near 1 and -1, so that adding to them
  // changes them. The other two are large, to catch minima and maxima, and set the remaining bits.
  // Each buffer has its own low bytes, so that a copy from one guard band to another is detected.
  constexpr std::array<uint32_t, 4> kHighBytes = {0x3f, 0xbf, 0x4e, 0xd1};
  const size_t turn = resets_++ % kHighBytes.size();
  RandomWords random(static_cast<uint32_t>(fresh_seed()));
  for (uint64_t i = 0; i < pattern_.size(); ++i)
    pattern_[i] = static_cast<std::byte>(i % 2 == 1 ? kHighBytes.at(turn)
                                                    : random() % 0x7e + (turn < 2 ? 0x80 : 1));
  for (const uint64_t offset : band_offsets()) queue.write(*whole_, offset, pattern_);
  queue.finish();
  return seconds;
}

std::vector<ArgumentBuffer::Overrun> ArgumentBuffer::find_overruns() {
  if (guard_bytes_ == 0) return {};
  const DataType& type = argument_.parameter.type;
  // A byte that was written may happen to keep its value, so offsets are of whole numbers.
  const uint64_t step = type.is_number() ? type.bytes : 1;
  std::vector<Overrun> overruns;
  std::vector<std::byte> band(guard_bytes_);
  for (const uint64_t offset : band_offsets()) {
    device_.queue().read(*whole_, offset, band);
    device_.queue().finish();
    const uint64_t first = std::ranges::mismatch(band, pattern_).in1 - band.begin(),
                   end = band.rend() -
                         std::mismatch(band.rbegin(), band.rend(), pattern_.rbegin()).first;
    const auto from_start = [&](uint64_t at) {
      return static_cast<int64_t>(offset + at - guard_bytes_);
    };
    if (first < end)
      overruns.push_back(
          {from_start(first / step * step), from_start(divide_up(end, step) * step)});
  }
  return overruns;
}

double ArgumentBuffer::visit(const PieceVisitor& visitor) {
  double seconds = 0;
  std::vector<std::byte> before, after;
  for (uint64_t at = 0; at < argument_.bytes; at += after.size()) {
    device_.check_in();
    for (auto* piece : {&before, &after})
      piece->resize(std::min(kArgumentPieceBytes, argument_.bytes - at));
    const auto start = Clock::now();
    device_.queue().read(*whole_, guard_bytes_ + at, after);
    device_.queue().finish();
    seconds += seconds_since(start);
    read_initial(at, before);
    visitor(at, before, after);
  }
  return seconds;
}

}  // namespace gpuinfo
