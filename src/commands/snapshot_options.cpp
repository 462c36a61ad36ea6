#include "commands/snapshot_options.hpp"

#include "host/files.hpp"
#include "host/input_file.hpp"

namespace gpuinfo {
namespace {

Strings own_user_names() {
  Strings names = {base_name(environment_variable("HOME").value_or(""))};
  for (const char* variable : {"USER", "LOGNAME", "SUDO_USER", "SLURM_JOB_USER"})
    names.push_back(environment_variable(variable).value_or(""));
  // These do not identify a person, and the rules look for some of them in paths.
  for (const char* common : {"", "root", "dev", "lib", "usr", "tmp", "compat", "wsl", "nvidia",
                             "cuda", "amd", "intel", "rocm", "opencl", "pocl"})
    std::erase(names, common);
  return names;
}

}  // namespace

void SnapshotOptions::add_to(CLI::App& command, Invocation& invocation) {
  add_parsed(command, "--save-snapshot", "FILE",
             "Also save everything that was observed, for a bug report or a test",
             [this, &invocation](const std::string& path) {
               saves_ = true;
               invocation.attachments.push_back({path, [this](const Report&) {
                                                   return write_observation(observation_,
                                                                            own_user_names());
                                                 }});
             });
  add_parsed(command, "--from-snapshot", "FILE",
             "Evaluate a saved snapshot instead of this machine, without loading any driver",
             [this, &invocation](const std::string& path) {
               from_ = path;
               invocation.untouched_environment = true;
             });
}

const Observation& SnapshotOptions::obtain(const std::function<Observation()>& observe) {
  if (!from_) return observation_ = observe();
  const std::string text = read_input(*from_, 64 * kMiB);
  try {
    return observation_ = parse_observation(text);
  } catch (const UsageError& error) {
    throw UsageError("cannot use '" + *from_ + "': " + error.what());
  }
}

}  // namespace gpuinfo
