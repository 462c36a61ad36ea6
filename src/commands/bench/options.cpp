#include "commands/bench/run.hpp"

#include "commands/bench/timeline.hpp"
#include "commands/command.hpp"
#include "host/output_file.hpp"

namespace gpuinfo {
namespace {

void add_volume_options(CLI::App& command, const std::shared_ptr<BenchOptions>& options) {
  auto* size =
      add_parsed(command, "--size", "WxH[xD]",
                 "Size of the volume in pixels (default 512x512x512, or less on a small device)",
                 [options](const std::string& text) {
                   options->volume = parse_volume(text, options->volume.type);
                   options->size_asked = true;
                 });
  add_parsed(command, "--window", "N",
             "Width and height of the filter's window: an odd number from 3 to 15 (default 7)",
             [options](const std::string& text) {
               options->window = parse_integer<int>(text).value_or(0);
               if (options->window < 3 || options->window > 15 || options->window % 2 == 0)
                 throw UsageError("'" + text + "' is not an odd number from 3 to 15");
             });
  auto* type = add_choice(command, "--type", options->volume.type, "Type of a pixel (default f32)");
  add_parsed(command, "--input", "FILE",
             "Filter your own .npy array: 2D or 3D, of float32, uint16, int16 or uint8",
             [options](const std::string& path) {
               options->input = NpyFile::open(path);
               options->volume = volume_of_array(*options->input);
             })
      ->excludes(size, type);
}

void add_save_option(CLI::App& command, const std::shared_ptr<BenchOptions>& options) {
  add_parsed(command, "--save", "FILE", "Save the filtered array as .npy, once it is verified",
             [options](const std::string& path) {
               check_replaceable(path);
               options->save = {path};
             })
      ->needs("--input");
}

void add_overlap_options(CLI::App& command, BenchOptions& options, Invocation& invocation) {
  add_choice(command, "--storage", options.storage,
             "Where the device keeps the data (default buffer). image also measures OpenCL images");
  add_repeated(
      command, "--timeline", "FILE",
      "Save the timeline as a picture (.svg) or as a trace for Perfetto (.json)",
      [&invocation](const std::string& path) {
        const bool picture = lowercase(path).ends_with(".svg");
        if (!picture && !lowercase(path).ends_with(".json"))
          throw UsageError("'" + path + "' must end in .svg or .json");
        invocation.attachments.push_back(
            {path, picture ? render_timeline_svg : render_timeline_trace});
      },
      '\0');
}

}  // namespace

void add_bench_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = add_command(app, "bench", "Measure speed, and verify every result",
                                  {{"gpuinfo bench", "Run every benchmark on every GPU."}});
  command.require_subcommand(0, 1);
  const auto add = [&](Benchmark benchmark, const std::string& description,
                       const std::vector<Example>& examples) -> CLI::App& {
    return *add_command(command, name_of(benchmark), description, examples)
                .callback([options, benchmark] { options->benchmarks = {benchmark}; });
  };
  CLI::App& median =
      add(Benchmark::median, "Time a 2D median filter on each slice of a volume",
          {{"gpuinfo bench median --size 1920x1080 --window 5 --type u8", "Filter one HD frame."},
           {"gpuinfo bench median --input scan.npy --save smooth.npy", "Filter your own array."}});
  add_volume_options(median, options);
  add_save_option(median, options);
  CLI::App& overlap =
      add(Benchmark::overlap, "Find out whether copies and kernels run in parallel",
          {{"gpuinfo bench overlap --timeline overlap.svg", "Also save a picture of the queues."}});
  add_volume_options(overlap, options);
  add_overlap_options(overlap, *options, invocation);
  add(Benchmark::bandwidth, "Measure copies to, from and within the device",
      {{"gpuinfo bench bandwidth --api all", "Compare CUDA with OpenCL."}});
  add(Benchmark::compute, "Measure fp32, fp64, int32 and tensor arithmetic",
      {{"gpuinfo bench compute -d 0", "Measure the first device."}});
  add(Benchmark::latency, "Measure launches, compilation and context creation",
      {{"gpuinfo bench latency --json", "Print the figures as JSON, for a script."}});
  add(Benchmark::peer, "Verify and measure copies between each pair of devices",
      {{"gpuinfo bench peer -d 0,1", "Test one pair, in both directions."}});
  command.callback([&invocation, options] {
    // Only OpenCL has images.
    if (options->storage == Storage::image &&
        invocation.request.selection.api == ApiChoice::automatic)
      invocation.request.selection.api = ApiChoice::opencl;
    invocation.action = [&invocation, options] { return bench(invocation.request, *options); };
  });
}

}  // namespace gpuinfo
