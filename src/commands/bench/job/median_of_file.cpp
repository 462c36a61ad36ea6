#include <fmt/format.h>

#include "commands/bench/job/benchmarks.hpp"
#include "harness/job/measure.hpp"
#include "workloads/array_file.hpp"

namespace gpuinfo {
namespace {

/// The part of the array that is on the device at one time: whole slices, or a band of a slice that
/// is too large. A band includes the neighbouring rows that its windows need, and the medians of
/// those rows are discarded.
struct Chunk {
  Volume volume;
  uint64_t first_row, first_kept, end_kept;
};

std::vector<Chunk> plan_chunks(const Volume& whole, int window, uint64_t room) {
  std::vector<Chunk> chunks;
  if (const uint64_t slices = room / whole.slice_bytes()) {
    for (uint64_t slice = 0; slice < whole.depth; slice += slices) {
      const Volume part = whole.with_depth(std::min(slices, whole.depth - slice));
      const uint64_t row = slice * whole.height;
      chunks.push_back({part, row, row, row + part.rows()});
    }
    return chunks;
  }
  const uint64_t radius = window / 2, rows = room / whole.row_bytes();
  if (rows <= 2 * radius) throw no_room(fmt::format(" for {} rows of the array", window));
  for (uint64_t top = 0; top < whole.rows(); top += whole.height) {
    for (uint64_t y = 0; y < whole.height; y += rows - 2 * radius) {
      const uint64_t end = std::min<uint64_t>(y + rows - 2 * radius, whole.height),
                     from = y - std::min(y, radius),
                     to = std::min<uint64_t>(end + radius, whole.height);
      chunks.push_back({whole.band(to - from), top + from, top + y, top + end});
    }
  }
  return chunks;
}

uint64_t room_for_chunk(DeviceSession& session, const BenchOptions& options) {
  const Capabilities& caps = session.capabilities();
  // Larger chunks gain nothing, and a CPU's would take long to sample.
  const uint64_t enough =
      std::max(caps.is_cpu ? 8 * kMiB : kGiB, options.volume.row_bytes() * 2 * options.window);
  return std::min({enough, session.usable_bytes() / 10 * 3, caps.largest_buffer_bytes,
                   session.usable_host_bytes()});
}

class FileFilter {
 public:
  FileFilter(DeviceSession& session, const BenchOptions& options, uint64_t chunk_bytes)
      : session_(session),
        options_(options),
        reader_(*options.input, options.volume),
        filter_(session, options.volume, options.window),
        input_(session.context().allocate(chunk_bytes)),
        output_(session.context().allocate(chunk_bytes)) {
    // Pinning is slow, but each read of a file in Fortran order may pass over all of it.
    const uint64_t row = options.volume.row_bytes(), usual = divide_up(32 * kMiB, row) * row;
    staging_ = session.context().pin(options.input->fortran_order ? chunk_bytes
                                                                  : std::min(usual, chunk_bytes));
    if (options.draft)
      writer_.emplace(*options.input, options.volume, options.draft->bytes, options.save->bytes);
  }

  void run(const std::vector<Chunk>& chunks, Result& result) {
    double seconds = 0;
    uint64_t sampled = 0;
    for (const Chunk& chunk : chunks) {
      session_.show_progress(static_cast<double>(chunk.first_kept) /
                             static_cast<double>(options_.volume.rows()));
      upload(chunk);
      seconds += time_filter(chunk, &chunk == chunks.data(), result);
      sampled += filter_.verify_sample(*output_, chunk.volume, pixels_of(chunk));
      download(chunk);
    }
    add_median_rates(options_.volume, seconds, result);
    result.metrics["pixels_checked_on_host"] = sampled;
    result.details["chunks"] = chunks.size();
    if (chunks.size() > 1) result.details["remark"] = "in " + count_of(chunks.size(), "chunk");
  }

 private:
  /// Calls `move(row, offset, piece)` for each piece of the chunk that the pinned memory takes,
  /// and compares what went through it with the device's buffer.
  void copy_in_pieces(const Chunk& chunk, const Buffer& buffer, const std::string& way,
                      const std::function<void(uint64_t, uint64_t, std::span<std::byte>)>& move) {
    const std::span<std::byte> staging = staging_->bytes();
    uint32_t sum = 0;
    for (uint64_t offset = 0; offset < chunk.volume.bytes(); offset += staging.size()) {
      session_.check_in();
      const auto piece = staging.first(std::min(staging.size(), chunk.volume.bytes() - offset));
      move(chunk.first_row + offset / chunk.volume.row_bytes(), offset, piece);
      sum += checksum_of(piece, offset);
    }
    if (const uint32_t own = filter_.checksum(buffer, chunk.volume); own != sum)
      throw WrongResult{
          .summary = "the array was corrupted on its way " + way + " the device",
          .evidence = {
              fmt::format("the checksum is {:#x} on the host and {:#x} on the device", sum, own)}};
  }

  void upload(const Chunk& chunk) {
    copy_in_pieces(chunk, *input_, "to", [&](uint64_t row, uint64_t offset, auto piece) {
      reader_.read(row, piece);
      session_.queue().write(*input_, offset, piece);
      session_.queue().finish();
    });
  }

  void download(const Chunk& chunk) {
    const uint64_t row_bytes = chunk.volume.row_bytes();
    copy_in_pieces(chunk, *output_, "from", [&](uint64_t row, uint64_t offset, auto piece) {
      session_.queue().read(*output_, offset, piece);
      session_.queue().finish();
      const uint64_t first = std::max(row, chunk.first_kept),
                     end = std::min(row + piece.size() / row_bytes, chunk.end_kept);
      if (writer_ && first < end)
        writer_->write(first, piece.subspan((first - row) * row_bytes, (end - first) * row_bytes));
    });
  }

  /// The first chunk is sampled, which also warms the device up for the others.
  double time_filter(const Chunk& chunk, bool first, Result& result) {
    Queue& queue = session_.queue();
    const Trial trial{.queue = &queue,
                      .prepare = [&] { queue.fill(*output_, chunk.volume.bytes(), kPoison); },
                      .run = [&] { filter_.enqueue(queue, *input_, *output_, chunk.volume); },
                      .verify = [&] { filter_.verify(*input_, *output_, chunk.volume); },
                      .budget_seconds = kBriefBudgetSeconds};
    Result unreported;
    return first ? measure(session_, trial, result) : measure_once(session_, trial, unreported);
  }

  /// Reads the file again, for the few rows that the host filters too.
  PixelSource pixels_of(const Chunk& chunk) const {
    return [this, &chunk, rows = std::map<uint64_t, std::vector<std::byte>>()](uint64_t row,
                                                                               uint64_t x) mutable {
      std::vector<std::byte>& bytes = rows[row];
      if (bytes.empty()) {
        bytes.resize(chunk.volume.row_bytes());
        reader_.read(chunk.first_row + row, bytes);
      }
      return chunk.volume.pixel_in(bytes, 0, x);
    };
  }

  DeviceSession& session_;
  const BenchOptions& options_;
  ArrayReader reader_;
  std::optional<ArrayWriter> writer_;
  MedianFilter filter_;
  std::unique_ptr<Buffer> input_, output_;
  std::unique_ptr<PinnedMemory> staging_;
};

}  // namespace

void bench_median_of_file(DeviceSession& session, const BenchOptions& options) {
  session.run_test("median", "median", [&](Result& result) {
    result.parameters = volume_parameters(options.volume, options);
    const auto chunks =
        plan_chunks(options.volume, options.window, room_for_chunk(session, options));
    uint64_t largest = 0;
    for (const Chunk& chunk : chunks) largest = std::max(largest, chunk.volume.bytes());
    FileFilter(session, options, largest).run(chunks, result);
  });
}

}  // namespace gpuinfo
