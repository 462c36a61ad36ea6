#include "commands/bench/job/overlap_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace gpuinfo {
namespace {

/// Less than this is noise, or not worth a second queue.
constexpr double kRealGain = 1.1;

double best_of(const OverlapTimes& times) { return std::ranges::min(times.by_queues); }
bool gains_from_queues(const OverlapTimes& times) {
  return times.by_queues[0] > best_of(times) * kRealGain;
}

/// The fewest queues that come close to the best time.
size_t queues_to_use(const OverlapTimes& times) {
  if (!gains_from_queues(times)) return 1;
  return times.by_queues[1] < best_of(times) * 1.03 ? 2 : 3;
}

std::string why_no_gain(const OverlapTimes& times) {
  const double floor = std::max(times.copies_alone, times.kernels_alone);
  if (best_of(times) > floor * 1.25) {
    return "This device ran copies and kernels one after the other, however they were queued. The "
           "cause is the driver, not your code.";
  }
  return fmt::format(
      "More queues gain nothing here, because there is little to overlap: the {} alone take {} of "
      "the {}.",
      times.copies_alone > times.kernels_alone ? "copies" : "kernels", format_seconds(floor),
      format_seconds(times.by_queues[0]));
}

}  // namespace

Strings overlap_verdict(const OverlapTimes& pageable, const OverlapTimes& pinned, size_t chunks) {
  if (chunks < 2)
    return {
        "The volume has only one slice, so nothing could overlap. Give --size a depth of 2 or "
        "more."};
  const bool pin = best_of(pageable) > best_of(pinned) * kRealGain &&
                   pageable.copies_alone > pinned.copies_alone * kRealGain;
  const OverlapTimes& chosen = pin ? pinned : pageable;
  const size_t queues = queues_to_use(chosen);
  const double seconds = chosen.by_queues.at(queues - 1);
  const std::string gain =
      pin || queues > 1 ? fmt::format("{:.1f}× as fast as pageable memory on one queue, and ",
                                      pageable.by_queues[0] / seconds)
                        : "";
  Strings verdict = {
      queues > 1 ? "This device overlaps copies and kernels." : why_no_gain(chosen),
      fmt::format("Use {} memory and {}: {}, {}{:.2f}× the floor.", pin ? "pinned" : "pageable",
                  count_of(queues, "queue"), format_seconds(seconds), gain,
                  seconds / std::max(chosen.copies_alone, chosen.kernels_alone))};
  if (queues == 3) {
    verdict.push_back(
        fmt::format("Two queues take {}: a download that waits for its kernel holds back the next "
                    "upload in the same queue.",
                    format_seconds(chosen.by_queues[1])));
  }
  if (pin) {
    verdict.push_back(
        fmt::format("Pageable memory takes {} at best: the driver passes it through a pinned "
                    "buffer of its own, so that the copies alone take {}, not {}.",
                    format_seconds(best_of(pageable)), format_seconds(pageable.copies_alone),
                    format_seconds(pinned.copies_alone)));
  } else {
    verdict.emplace_back("Pinned memory is not clearly faster on this device.");
  }
  return verdict;
}

}  // namespace gpuinfo
