#include "commands/command.hpp"
#include "commands/top/run.hpp"

namespace gpuinfo {

void add_top_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<TopOptions>();
  CLI::App& command = add_command(
      app, "top", "Show how busy each GPU is, and which processes use it",
      {{"gpuinfo top", "Watch the GPUs and their processes. q quits, and the arrow keys scroll."},
       {"gpuinfo top --once -v", "Print one table, with the performance counters."},
       {"gpuinfo top --interval 10s --format csv >> gpus.csv",
        "Keep a log. A file given to -o holds only the latest update."}});
  auto* once = command.add_flag("--once", options->once,
                                "Print one table and exit. This is the default in a pipe");
  add_parsed(
      command, "--interval", "DURATION",
      "Time between updates (default 1s). In a pipe, or as JSON or CSV, every update is printed",
      [options](const std::string& text) {
        options->interval_seconds = parse_duration(text);
        if (options->interval_seconds < 1e-3) throw UsageError("'" + text + "' is less than 1ms");
      })
      ->excludes(once);
  add_parsed(command, "--count", "N", "Print this many updates and exit",
             [options](const std::string& text) {
               options->count = parse_count<uint64_t>(text, 1, 1'000'000'000);
             })
      ->excludes(once);
  command.callback([&invocation, options] {
    invocation.action = [&invocation, options] {
      return top(invocation.request, *options, invocation.stream);
    };
  });
}

}  // namespace gpuinfo
