#include "commands/command.hpp"
#include "commands/doctor/run.hpp"
#include "commands/list/device_fields.hpp"
#include "diagnosis/listing.hpp"
#include "inventory/collect.hpp"

namespace gpuinfo {

Report list(const RunOptions& request) {
  const Snapshot snapshot = take_snapshot(request.supervision, {});
  Report report = list_devices(snapshot, request.selection);
  Scope listed;
  for (const Device& device : report.devices) {
    const PhysicalDevice& gpu = snapshot.whole(snapshot.devices.at(device.index));
    if (!listed.judges(gpu)) listed.judged.push_back(&gpu);
  }
  add_health_warnings(snapshot, listed, report);
  // A driver that hung has its finding already, and would hang again.
  if (!snapshot.devices.empty() || snapshot.incomplete ||
      std::ranges::count(report.findings, FindingId::driver_hung, &Finding::id) > 0)
    return report;
  if (const auto cause = likely_cause(request))
    report.notes = {{"Likely cause: " + *cause}, {"For the evidence and the fix: gpuinfo doctor"}};
  return report;
}

void add_list_command(CLI::App& app, Invocation& invocation) {
  CLI::App& command =
      add_command(app, "list", "List the devices, how busy each is, and the APIs that reach it",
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
      "--no-header", [&view] { view.header = false; }, "Print rows only; remarks go to stderr");
  command.callback([&] { invocation.action = [&] { return list(invocation.request); }; });
}

}  // namespace gpuinfo
