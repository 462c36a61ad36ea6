#pragma once

#include "commands/bench/run.hpp"
#include "harness/job/device_session.hpp"
#include "workloads/median.hpp"

namespace gpuinfo {

/// Streams a volume from the host through the median filter and back, in chunks of slices.
class Pipeline {
 public:
  enum Step { kUpload = 1, kFilter = 2, kDownload = 4, kAllSteps = 7 };

  /// Works out and verifies the right output first. Throws Unsupported.
  Pipeline(DeviceSession& session, const Volume& volume, Storage storage,
           const BenchOptions& options);

  size_t chunks() const { return divide_up(volume_.depth, chunk_depth_); }
  void use_pinned_memory(bool pinned);

  // These invalidate the data of earlier runs, so that a step that does not run is detected.
  void reset_inputs();
  void reset_outputs();
  /// Runs these steps for every chunk, and waits. One queue runs all steps. With two queues, one
  /// copies and the other filters. With three, each runs one step. A step waits for the previous
  /// step only if that step runs too.
  void run(int steps, int queues);
  /// Throws WrongResult unless the host has the right output.
  void verify() const;
  /// When each step of the last run was on the device; empty if the driver's stamps make no sense.
  Json timeline(double wall_seconds) const;

 private:
  using Buffers = std::vector<std::unique_ptr<Buffer>>;
  struct Timed {
    Step step;
    int queue;
    std::unique_ptr<TimedRange> span;
  };

  Volume chunk(size_t index) const;
  std::span<std::byte> part_of(std::span<std::byte> whole, size_t index) const;
  std::unique_ptr<Buffer> allocate_chunk(Storage storage) const;
  void make_reference(const BenchOptions& options);
  void make_stale(Buffers& buffers);

  DeviceSession& session_;
  Volume volume_;
  uint32_t chunk_depth_;
  MedianFilter filter_;
  std::vector<std::byte> pageable_input_, pageable_output_, expected_;
  std::unique_ptr<PinnedMemory> pinned_input_, pinned_output_;
  std::span<std::byte> input_, output_;
  Buffers inputs_, outputs_;
  std::vector<Timed> timed_;
  std::array<std::unique_ptr<Queue>, 3> queues_;
};

}  // namespace gpuinfo
