#include "commands/doctor/run.hpp"

#include <climits>

#include "commands/command.hpp"
#include "commands/snapshot_options.hpp"

namespace gpuinfo {

void add_doctor_command(CLI::App& app, Invocation& invocation) {
  const auto since_seconds = std::make_shared<double>(Policy{}.since_seconds);
  const auto snapshots = std::make_shared<SnapshotOptions>();
  const auto programs = std::make_shared<ProgramRequest>();
  CLI::App& command = add_command(
      app, "doctor",
      "Find out why a GPU is missing or a program cannot use it, and how to fix that",
      {{"gpuinfo doctor", "Check each layer, from the PCI bus to a running kernel."},
       {"gpuinfo doctor python3", "See whether this Python's packages can use the GPU."},
       {"gpuinfo doctor --explain CL_INVALID_COMMAND_QUEUE", "Give an error's usual causes."},
       {"gpuinfo doctor --log dmesg.txt", "Explain the saved kernel log of another machine."},
       {"gpuinfo doctor --save-snapshot machine.json",
        "Also save what it saw, to attach to a bug report."}});
  command
      .add_option("programs", programs->paths,
                  "Also check whether these programs can use the GPUs: executables, libraries, "
                  "fatbin, cubin "
                  "or PTX files, Python interpreters, scripts or environments")
      ->type_name("[PATH...]");
  add_parsed(
      command, "--pid", "PID",
      "Also check this running process, using its own environment and libraries",
      [programs](const std::string& text) { programs->pid = parse_count(text, 1, INT_MAX); });
  auto* subject = add_parsed(
      command, "--explain", "WHAT",
      "Only explain a finding id, an error's name or number (CL_OUT_OF_RESOURCES, -5, cuda:700), "
      "an Xid (xid:79) or a whole pasted message. Use - for stdin",
      [&](const std::string& text) { invocation.action = [text] { return explain(text); }; });
  auto* log = add_parsed(command, "--log", "FILE",
                         "Only explain a kernel log saved from dmesg, journalctl, syslog or "
                         "nvidia-bug-report. Use - for stdin",
                         [&](const std::string& path) {
                           invocation.action = [path] { return explain_log(path); };
                         })
                  ->excludes(subject);
  add_since(command, *since_seconds);
  snapshots->add_to(command, invocation);
  command.callback([&invocation, since_seconds, &command, snapshots, programs, subject, log] {
    invocation.untouched_environment = true;
    if (!subject->empty() && snapshots->used())
      throw UsageError("--explain does not examine a machine, so it takes no snapshot");
    const Selection& selection = invocation.request.selection;
    if (!log->empty() &&
        (snapshots->used() || command.count("--since") > 0 || !selection.selectors.empty()))
      throw UsageError(
          "--log explains the whole file and does not examine this machine, so it takes no "
          "snapshot, --since "
          "or --device");
    if (!programs->empty() && !subject->empty())
      throw UsageError(
          "--explain takes one message, so put it in quotes; it does not examine programs");
    if (!programs->empty() && (!log->empty() || command.count("--from-snapshot") > 0))
      throw UsageError(
          "--log and --from-snapshot do not examine this machine, so they take no program or "
          "--pid");
    if (!subject->empty() || !log->empty()) return;
    invocation.action = [&request = invocation.request, since_seconds, snapshots, programs] {
      Policy policy = doctor_policy(request.selection);
      policy.since_seconds = *since_seconds;
      return judge_observation(snapshots->obtain([&] { return observe_stack(request, *programs); }),
                               policy);
    };
  });
}

}  // namespace gpuinfo
