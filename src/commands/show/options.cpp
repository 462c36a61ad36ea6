#include "commands/command.hpp"
#include "commands/show/run.hpp"

namespace gpuinfo {

void add_show_command(CLI::App& app, Invocation& invocation) {
  CLI::App& command = add_command(
      app, "show", "Show the properties that each driver reports for each device",
      {{"gpuinfo show -d 0 --prop memory", "Show the first device's memory properties."},
       {"gpuinfo show -v", "Add image formats, and each property's name in its API."}});
  const auto texts = std::make_shared<Strings>();
  add_repeated(
      command, "--prop", "TEXT",
      "Show only the properties with this text in their label or API name, in any letter case",
      [texts](const std::string& text) { texts->push_back(text); }, '\0');
  command.callback([&invocation, texts] {
    invocation.action = [&invocation, texts] {
      return show(invocation.request, *texts, invocation.view.verbose);
    };
  });
}

}  // namespace gpuinfo
