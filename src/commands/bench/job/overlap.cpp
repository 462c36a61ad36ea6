#include <fmt/format.h>

#include "commands/bench/job/benchmarks.hpp"
#include "commands/bench/job/overlap_verdict.hpp"
#include "commands/bench/job/pipeline.hpp"
#include "harness/job/measure.hpp"

namespace gpuinfo {
namespace {

class OverlapStudy {
 public:
  OverlapStudy(DeviceSession& session, const BenchOptions& options, Storage storage)
      : session_(session), options_(options), storage_(storage) {}

  void run() {
    const auto pageable = study("pageable");
    const auto pinned = pageable ? study("pinned") : std::nullopt;
    if (!pinned) return;
    session_.add_note((storage_ == Storage::image ? "Through images: " : "") +
                      join(overlap_verdict(*pageable, *pinned, pipeline_->chunks()), " "));
  }

 private:
  std::optional<OverlapTimes> study(const std::string& memory) {
    pinned_ = memory == "pinned";
    OverlapTimes times;
    for (int queues = 1; queues <= 3; ++queues) {
      double& seconds = times.by_queues.at(queues - 1);
      session_.run_test("overlap",
                        fmt::format("overlap.{}.{}{}", memory, queues,
                                    storage_ == Storage::image ? ".image" : ""),
                        [&](Result& result) {
                          if (!pipeline_) {
                            volume_ = fit_volume(session_, options_, {3, 5, false}, "overlap");
                            pipeline_.emplace(session_, volume_, storage_, options_);
                          }
                          result.parameters = volume_parameters(volume_, options_);
                          result.parameters.update({{"host_memory", memory},
                                                    {"queues", queues},
                                                    {"storage", storage_},
                                                    {"chunks", pipeline_->chunks()}});
                          pipeline_->use_pinned_memory(pinned_);
                          if (queues == 1) measure_floors(times);
                          seconds = measure_arrangement(queues, times, result);
                        });
      if (seconds == 0) return std::nullopt;
    }
    return times;
  }

  /// Times some of the steps. The others run outside the timing, so that the output is still
  /// checked.
  double time_steps(const std::function<void()>& prepare, int timed, int later, int queues,
                    Result& result) {
    return measure(session_,
                   {.prepare = prepare,
                    .run =
                        [&] {
                          const auto start = Clock::now();
                          pipeline_->run(timed, queues);
                          last_seconds_ = seconds_since(start);
                        },
                    .verify = [&] { finish_with(later); },
                    // Pinned runs are short, so other traffic on the bus upsets a few of them.
                    .budget_seconds = pinned_ ? 0.5 : 0.2},
                   result);
  }

  void start_with(int steps) {
    pipeline_->reset_inputs();
    pipeline_->reset_outputs();
    pipeline_->run(steps, 1);
  }

  void finish_with(int steps) {
    if (steps != 0) pipeline_->run(steps, 1);
    pipeline_->verify();
  }

  void measure_floors(OverlapTimes& times) {
    using enum Pipeline::Step;
    Result unreported;
    // Each sample downloads the median of the previous sample's upload, which verifies both
    // directions.
    const auto filter_last_upload = [this] {
      pipeline_->reset_outputs();
      pipeline_->run(kFilter, 1);
      pipeline_->reset_inputs();
    };
    start_with(kUpload);
    times.copies_alone = time_steps(filter_last_upload, kUpload | kDownload, 0, 3, unreported);
    filter_last_upload();
    finish_with(kDownload);
    if (kernels_alone_ == 0)
      kernels_alone_ =
          time_steps([this] { start_with(kUpload); }, kFilter, kDownload, 1, unreported);
    times.kernels_alone = kernels_alone_;
  }

  double measure_arrangement(int queues, const OverlapTimes& times, Result& result) {
    const double seconds =
        time_steps([this] { start_with(0); }, Pipeline::kAllSteps, 0, queues, result);
    const double floor = std::max(times.copies_alone, times.kernels_alone);
    result.metrics.update({{"wall_seconds", seconds},
                           {"floor_seconds", floor},
                           {"over_floor_ratio", seconds / floor},
                           {"copies_alone_seconds", times.copies_alone},
                           {"kernels_alone_seconds", times.kernels_alone},
                           {"pixels_checked", volume_.pixels()}});
    result.details["timeline"] = pipeline_->timeline(last_seconds_);
    return seconds;
  }

  DeviceSession& session_;
  const BenchOptions& options_;
  Storage storage_;
  Volume volume_;
  std::optional<Pipeline> pipeline_;
  bool pinned_ = false;
  double kernels_alone_ = 0, last_seconds_ = 0;
};

}  // namespace

void bench_overlap(DeviceSession& session, const BenchOptions& options) {
  OverlapStudy(session, options, Storage::buffer).run();
  if (options.storage == Storage::image) OverlapStudy(session, options, Storage::image).run();
}

}  // namespace gpuinfo
