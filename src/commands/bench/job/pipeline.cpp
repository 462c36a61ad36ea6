#include "commands/bench/job/pipeline.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include "workloads/array_file.hpp"

namespace gpuinfo {
namespace {

uint32_t depth_of_chunks(const Capabilities& caps, const Volume& volume, Storage storage) {
  // Filling and draining the pipeline costs about two chunks, so there are many.
  constexpr uint64_t kChunks = 32;
  uint64_t depth =
      std::min(divide_up(volume.depth, kChunks), caps.largest_buffer_bytes / volume.slice_bytes());
  if (storage == Storage::image)
    depth = volume.pitch() > caps.image_width
                ? 0
                : std::min<uint64_t>(depth, caps.image_height / volume.height);
  if (depth == 0)
    throw Unsupported{caps.image_width == 0 ? "images need OpenCL and a device with image support"
                                            : "a slice is larger than the device's largest image"};
  return static_cast<uint32_t>(depth);
}

}  // namespace

Pipeline::Pipeline(DeviceSession& session, const Volume& volume, Storage storage,
                   const BenchOptions& options)
    : session_(session),
      volume_(volume),
      chunk_depth_(depth_of_chunks(session.capabilities(), volume, storage)),
      filter_(session, volume, options.window, storage),
      pageable_input_(volume.bytes()),
      pageable_output_(volume.bytes()),
      expected_(volume.bytes()),
      input_(pageable_input_),
      output_(pageable_output_) {
  make_reference(options);
  // One to spare, so that make_stale() can give every chunk a buffer that last held another.
  while (inputs_.size() <= chunks()) {
    inputs_.push_back(allocate_chunk(storage));
    outputs_.push_back(allocate_chunk(storage));
  }
  for (auto& queue : queues_) queue = session.context().make_queue();
}

Volume Pipeline::chunk(size_t index) const {
  return volume_.with_depth(
      std::min(chunk_depth_, volume_.depth - static_cast<uint32_t>(index) * chunk_depth_));
}

std::span<std::byte> Pipeline::part_of(std::span<std::byte> whole, size_t index) const {
  return whole.subspan(index * chunk(0).bytes(), chunk(index).bytes());
}

std::unique_ptr<Buffer> Pipeline::allocate_chunk(Storage storage) const {
  if (storage == Storage::buffer) return session_.context().allocate(chunk(0).bytes());
  auto image = session_.context().allocate_image(
      volume_.pitch(), volume_.height * chunk_depth_,
      {volume_.holds_floats() ? 'f' : 'u', volume_.pixel_bytes()});
  if (!image)
    throw Unsupported{"kernels cannot write one-channel images of this type on this device"};
  return image;
}

void Pipeline::make_reference(const BenchOptions& options) {
  if (options.input) ArrayReader(*options.input, options.volume).read(0, pageable_input_);
  MedianFilter filter(session_, volume_, options.window);
  const auto input = allocate_chunk(Storage::buffer), output = allocate_chunk(Storage::buffer);
  const auto key = static_cast<uint32_t>(fresh_seed());
  Queue& queue = session_.queue();
  for (size_t index = 0; index < chunks(); ++index) {
    session_.check_in();
    const RandomContent content{key, index * chunk_depth_};
    const std::span<std::byte> part = part_of(pageable_input_, index);
    PixelSource pixels = content.pixels(chunk(index));
    if (options.input) {
      queue.write(*input, 0, part);
      pixels = [&](uint64_t row, uint64_t x) { return volume_.pixel_in(part, row, x); };
    } else {
      filter.randomize(*input, chunk(index), content);
      queue.read(*input, 0, part);
    }
    filter.enqueue(queue, *input, *output, chunk(index));
    filter.verify(*input, *output, chunk(index));
    if (index == 0 || index + 1 == chunks()) filter.verify_sample(*output, chunk(index), pixels);
    queue.read(*output, 0, part_of(expected_, index));
    queue.finish();
  }
}

void Pipeline::use_pinned_memory(bool pinned) {
  if (pinned && !pinned_output_) {
    pinned_input_ = session_.context().pin(volume_.bytes());
    pinned_output_ = session_.context().pin(volume_.bytes());
    std::ranges::copy(pageable_input_, pinned_input_->bytes().begin());
  }
  input_ = pinned ? pinned_input_->bytes() : pageable_input_;
  output_ = pinned ? pinned_output_->bytes() : pageable_output_;
}

void Pipeline::make_stale(Buffers& buffers) {
  std::rotate(buffers.begin(), buffers.begin() + 1, buffers.end());
  if (chunks() > 1) return;
  // A single chunk has no other to change places with.
  const std::vector poison(chunk(0).bytes(), std::byte{kPoison});
  queues_[0]->write(*buffers[0], 0, poison);
  queues_[0]->finish();
}

void Pipeline::reset_inputs() { make_stale(inputs_); }

void Pipeline::reset_outputs() {
  make_stale(outputs_);
  in_parallel(output_.size(), [this](uint64_t first, uint64_t end) {
    std::memset(&output_[first], kPoison, end - first);
  });
}

void Pipeline::run(int steps, int queues) {
  timed_.clear();
  for (size_t index = 0; index < chunks(); ++index) {
    const auto &input = inputs_[index], &output = outputs_[index];
    for (const Step step : {kUpload, kFilter, kDownload}) {
      if ((steps & step) == 0) continue;
      const int number = step == kUpload || queues == 1 ? 0
                         : step == kFilter              ? 1
                         : queues == 2                  ? 0
                                                        : 2;
      Queue& queue = *queues_.at(number);
      if ((steps & step / 2) != 0 && timed_.back().queue != number)
        queue.wait_for(*timed_.back().span);
      timed_.push_back({step, number, queue.timed([&] {
                          if (step == kUpload) queue.write(*input, 0, part_of(input_, index));
                          if (step == kFilter)
                            filter_.enqueue(queue, *input, *output, chunk(index));
                          if (step == kDownload) queue.read(*output, 0, part_of(output_, index));
                        })});
    }
    session_.channel().heartbeat();
  }
  for (const auto& queue : queues_) queue->finish();
}

void Pipeline::verify() const {
  std::atomic<uint64_t> wrong_rows = 0, a_wrong_row = 0;
  const uint64_t row_bytes = volume_.row_bytes();
  in_parallel(volume_.bytes(), [&](uint64_t first, uint64_t end) {
    for (uint64_t row = first / row_bytes; row < end / row_bytes; ++row) {
      if (std::memcmp(&output_[row * row_bytes], &expected_[row * row_bytes],
                      uint64_t{volume_.width} * volume_.pixel_bytes()) == 0)
        continue;
      ++wrong_rows;
      a_wrong_row = row;
    }
  });
  if (wrong_rows == 0) return;
  throw WrongResult{
      .errors = wrong_rows,
      .summary = count_of(wrong_rows, "row") + " came back different from the verified median",
      .evidence = {fmt::format("one of them is row {} of slice {}", a_wrong_row % volume_.height,
                               a_wrong_row / volume_.height)}};
}

Json Pipeline::timeline(double wall_seconds) const {
  Json events = Json::array();
  for (const Timed& one : timed_) {
    const auto [start, end] = one.span->since(*timed_.front().span);
    if (start < 0 || end < start || end == 0 || end > wall_seconds * 1.1) return Json::array();
    events.push_back({{"step", one.step == kUpload   ? "upload"
                               : one.step == kFilter ? "filter"
                                                     : "download"},
                      {"queue", one.queue + 1},
                      {"start_seconds", start},
                      {"end_seconds", end}});
  }
  return events;
}

}  // namespace gpuinfo
