#include "commands/command.hpp"
#include "commands/pick/run.hpp"

namespace gpuinfo {

void add_pick_command(CLI::App& app, Invocation& invocation) {
  const auto policy = std::make_shared<PickPolicy>();
  const auto wait_seconds = std::make_shared<double>(0);
  CLI::App& command =
      add_command(app, "pick", "Print the UUIDs of idle, healthy GPUs. It reserves nothing",
                  {{"gpus=$(gpuinfo pick --count 2) && CUDA_VISIBLE_DEVICES=$gpus python train.py",
                    "Run on two idle GPUs, or not at all. Until the program starts to use them, "
                    "another pick can return the same GPUs."},
                   {"gpuinfo pick --min-free 20G --wait 1h",
                    "Wait up to an hour for a GPU with 20 GiB free, even a busy one."}});
  add_parsed(command, "--count", "N",
             "How many GPUs to pick, as closely connected as possible (default 1). If too few are "
             "free, the exit code is 3",
             [policy](const std::string& text) { policy->count = parse_count(text, 1, 4096); });
  add_parsed(command, "--min-free", "SIZE",
             "Accept any GPU with this much free memory, such as 20G or 50%, even a busy one",
             [policy](const std::string& text) { policy->min_free = parse_test_size(text); });
  add_parsed(command, "--wait", "DURATION", "Wait up to this long for enough GPUs to be free",
             [wait_seconds](const std::string& text) { *wait_seconds = parse_duration(text); });
  command.callback([&invocation, &app, policy, wait_seconds] {
    if (invocation.request.selection.api == ApiChoice::opencl)
      throw UsageError("pick chooses GPUs for CUDA, so it takes no --api opencl");
    policy->selection = invocation.request.selection;
    policy->strict = app.count("--strict") > 0;
    invocation.action = [&invocation, policy, wait_seconds] {
      return pick(invocation.request.supervision, *policy, *wait_seconds);
    };
  });
}

}  // namespace gpuinfo
