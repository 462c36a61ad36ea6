#include "commands/command.hpp"
#include "commands/list/device_fields.hpp"
#include "commands/list/run.hpp"

namespace gpuinfo {

void add_list_command(CLI::App& app, Invocation& invocation) {
  CLI::App& command =
      add_command(app, "list", "List the devices, how busy each is, and which APIs can use it",
                  {{"gpuinfo list --platforms", "Show the platform and device tree."},
                   {"gpuinfo list -d gpu --fields name,uuid --format csv --no-header",
                    "Print one line for each GPU, for a script."}});
  View& view = invocation.view;
  auto* tree = command.add_flag("--platforms", view.platform_tree,
                                "Show the platform and device tree, empty platforms included");
  add_repeated(command, "--fields", "NAME,...",
               "Columns of the table or CSV: " + join(device_field_names(), ", "),
               [&view](const std::string& name) {
                 device_fields({name});
                 view.fields.push_back(name);
               })
      ->excludes(tree);
  command.add_flag_callback(
      "--no-header", [&view] { view.header = false; },
      "Print only the rows, and send notes and findings to stderr");
  command.callback([&] { invocation.action = [&] { return list(invocation.request); }; });
}

}  // namespace gpuinfo
