#include "commands/maps/run.hpp"

#include "commands/command.hpp"

namespace gpuinfo {

void add_maps_command(CLI::App& app, Invocation& invocation) {
  CLI::App& command = add_command(
      app, "maps", "Explain a GPU process's virtual memory, and how much of it is really in use",
      {{"gpuinfo maps",
        "Show what each driver adds to a process, from loading it to releasing everything."},
       {"gpuinfo maps --pid $$ -v", "Explain a running process, with its largest mappings."}});
  auto* pid = add_parsed(command, "--pid", "PID",
                         "Explain this running process instead, without disturbing it",
                         [&](const std::string& text) {
                           invocation.action = [number = parse_count(text, 1, INT_MAX)] {
                             return maps_of_process(number);
                           };
                         });
  auto* file = add_parsed(command, "--smaps", "FILE",
                          "Explain a saved copy of /proc/PID/smaps or maps, or pmap's output, "
                          "instead. Use - for stdin",
                          [&](const std::string& path) {
                            invocation.action = [path] { return maps_of_file(path); };
                          })
                   ->excludes(pid);
  command.callback([&invocation, pid, file] {
    if (pid->empty() && file->empty())
      invocation.action = [&invocation] { return maps(invocation.request); };
  });
}

}  // namespace gpuinfo
