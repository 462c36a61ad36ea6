#include "commands/compare/run.hpp"

#include "base/units.hpp"
#include "commands/command.hpp"
#include "commands/compare/report_reader.hpp"

namespace gpuinfo {

void add_compare_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<FleetOptions>();
  const auto paths = std::make_shared<Strings>();
  CLI::App& command = add_command(
      app, "compare", "Compare two reports, or find the nodes that stand out in a fleet",
      {{"gpuinfo compare before.json after.json",
        "Show what changed, and exit with code 1 if a device is missing or slower."},
       {"gpuinfo compare --fleet reports/ --expect-hosts hosts.txt",
        "Count the good nodes, and name the nodes that need attention."},
       {"srun --label gpuinfo check --json -q | gpuinfo compare --fleet -",
        "Do the same for the nodes of a Slurm job, without saving files."}});
  command
      .add_option("reports", *paths, "Saved reports: files, folders, JSON Lines, or - for stdin")
      ->type_name("REPORT...")
      ->required();
  auto* fleet = command.add_flag("--fleet")->description(
      "Compare many nodes with each other, instead of an old report with a new one");
  add_parsed(command, "--expect-hosts", "FILE", "Fail if a host in this list sent no report",
             [options](const std::string& path) { options->hosts_file = path; })
      ->needs(fleet);
  add_parsed(
      command, "--max-age", "DURATION",
      "Treat older reports as stale (default: those more than a day older than the newest)",
      [options](const std::string& text) { options->max_age_seconds = parse_duration(text); })
      ->needs(fleet);
  add_tolerance(command, options->tolerance);
  command.callback([&invocation, options, paths, fleet] {
    if (fleet->empty() && paths->size() != 2)
      throw UsageError("compare takes an old and a new report, or any number with --fleet");
    invocation.action = [options, paths, fleet] {
      if (!fleet->empty()) return compare_fleet(*paths, *options);
      const Report before = read_one_report(paths->front());
      return compare_reports(before, read_one_report(paths->back()), options->tolerance);
    };
  });
}

}  // namespace gpuinfo
