#include "commands/limits/run.hpp"

#include "commands/command.hpp"

namespace gpuinfo {

void add_limits_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<LimitsOptions>();
  CLI::App& command = add_command(
      app, "limits",
      "Measure how much memory can really be allocated, and compare that with the driver's claims",
      {{"gpuinfo limits --api all", "Test through CUDA and through OpenCL."},
       {"gpuinfo limits --max-size 256M", "Allocate little, on a machine that is in use."}});
  add_parsed(command, "--max-size", "SIZE", "The most memory that any test may allocate",
             [options](const std::string& text) { options->max_size = parse_test_size(text); });
  command.add_flag("--force", options->force,
                   "Also test a GPU that other processes are computing on");
  command.callback([&invocation, options] {
    invocation.action = [&invocation, options] { return limits(invocation.request, *options); };
  });
}

}  // namespace gpuinfo
