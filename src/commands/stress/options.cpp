#include "commands/stress/run.hpp"

#include "base/seed.hpp"
#include "commands/command.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {

void add_stress_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<StressOptions>(StressOptions{.seed = fresh_seed()});
  CLI::App& command = add_command(
      app, "stress", "Put all GPUs under heavy load, and verify every result",
      {{"gpuinfo stress --duration 10m", "Burn in all GPUs."},
       {"gpuinfo stress --phase memory --memory 50% -d 0", "Test half of one GPU's free memory."},
       {"gpuinfo stress --isolation thread --contexts 4",
        "Use the driver as a multithreaded application does."}});
  add_parsed(
      command, "--duration", "DURATION", "How long to run (default 30s)",
      [options](const std::string& text) { options->duration_seconds = parse_duration(text); });
  add_repeated(
      command, "--phase", "NAME,...",
      "Phases to run (default: all but pulse; peer needs two devices). Choose from " +
          join(stress_phase_names(), ", "),
      [options](const std::string& text) {
        const std::string name = lowercase(trim(text));
        if (std::ranges::count(stress_phase_names(), name) == 0)
          throw UsageError("'" + text + "' is not one of " + join(stress_phase_names(), ", "));
        options->phases.push_back(name);
      });
  add_parsed(
      command, "--memory", "SIZE",
      "How much memory the memory phase tests (default 90% of what is free, or less on a CPU)",
      [options](const std::string& text) { options->memory = parse_test_size(text); });
  add_choice(command, "--isolation", options->isolation,
             "Give each device its own process (default), or its own thread in a single process");
  add_parsed(command, "--contexts", "N", "How many contexts to create on each device (default 1)",
             [options](const std::string& text) { options->contexts = parse_count(text, 1, 64); });
  add_parsed(command, "--seed", "N", "Use the same test data as the earlier run that had this seed",
             [options](const std::string& text) {
               options->seed = parse_count<uint64_t>(text, 0, (uint64_t{1} << 53) - 1);
             });
  add_parsed(command, "--max-temperature", "CELSIUS",
             "Stop the load at this temperature (default 2 °C below the temperature at which the "
             "device throttles)",
             [options](const std::string& text) {
               options->max_temperature_celsius =
                   parse_count(text.substr(0, text.find_last_not_of("cC°") + 1), 1, 150);
             });
  command.add_flag("--fail-fast", options->fail_fast, "Stop all devices at the first fault");
  command.add_flag(
      "--force", options->force,
      "Also load a GPU that other processes are computing on, or whose temperature cannot be read");
  command.callback([&invocation, options] {
    invocation.action = [&invocation, options] { return stress(invocation.request, *options); };
  });
}

}  // namespace gpuinfo
