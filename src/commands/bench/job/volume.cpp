// What the median and overlap benchmarks share: the size of the volume, and its place in a result.
#include <fmt/format.h>

#include "commands/bench/job/benchmarks.hpp"

namespace gpuinfo {

Volume fit_volume(DeviceSession& session, const BenchOptions& options, VolumeNeeds needs,
                  const std::string& benchmark) {
  const Capabilities& caps = session.capabilities();
  const uint64_t shared_copies = caps.shares_host_memory ? needs.host_copies : 0;
  uint64_t room = session.usable_bytes() / 10 * 9 / (needs.device_copies + shared_copies);
  if (needs.host_copies > 0) room = std::min(room, session.usable_host_bytes() / needs.host_copies);
  if (needs.in_one_buffer) room = std::min(room, caps.largest_buffer_bytes);

  Volume volume = options.volume;
  if (options.input) {
    volume.depth =
        static_cast<uint32_t>(std::clamp<uint64_t>(room / volume.slice_bytes(), 1, volume.depth));
  } else if (!options.size_asked) {
    const uint32_t cpu_depth =
        std::clamp<uint32_t>(caps.units * 100 / (options.window * options.window), 4, 32);
    volume.depth = static_cast<uint32_t>(std::clamp<uint64_t>(
        room / volume.slice_bytes(), 1, caps.is_cpu ? cpu_depth : volume.depth));
  }
  if (volume.bytes() > room || volume.slice_bytes() > caps.largest_buffer_bytes ||
      volume.slice_bytes() / volume.pixel_bytes() > UINT32_MAX) {
    throw no_room(fmt::format(
        ": a volume of {}x{}x{} takes {}, and there is room for {}; choose a smaller {}",
        volume.width, volume.height, volume.depth,
        format_bytes(static_cast<double>(volume.bytes())),
        format_bytes(static_cast<double>(std::min(room, caps.largest_buffer_bytes))),
        options.input ? "--input" : "--size"));
  }
  if (volume.depth != options.volume.depth) {
    session.add_note(fmt::format("The {} volume was reduced to {} to suit {}.", benchmark,
                                 count_of(volume.depth, "slice"),
                                 caps.is_cpu && !options.input ? "a CPU" : "the free memory"));
  }
  return volume;
}

Json volume_parameters(const Volume& volume, const BenchOptions& options) {
  Json parameters = {{"size", fmt::format("{}x{}x{}", volume.width, volume.height, volume.depth)},
                     {"type", volume.type},
                     {"window", options.window}};
  if (options.input) parameters["input"] = options.input->path.bytes;
  if (options.input && options.input->type.kind == 'i') parameters["type"] = "i16";
  return parameters;
}

void add_median_rates(const Volume& volume, double seconds, Result& result) {
  const auto pixels = static_cast<double>(volume.pixels());
  result.metrics.update({{"kernel_seconds", seconds},
                         {"pixels_per_second", pixels / seconds},
                         {"bytes_per_second", 2 * pixels * volume.pixel_bytes() / seconds},
                         {"pixels_checked", volume.pixels()}});
}

}  // namespace gpuinfo
