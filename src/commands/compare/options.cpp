#include "commands/compare/run.hpp"

#include "base/units.hpp"
#include "commands/command.hpp"
#include "commands/compare/report_reader.hpp"

namespace gpuinfo {

void add_compare_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<FleetOptions>();
  const auto paths = std::make_shared<Strings>();
  CLI::App& command = add_command(
      app, "compare", "Show what changed between two reports, or the odd ones out of a fleet",
      {{"gpuinfo compare before.json after.json", "Exit 1 on a lost device or a regression."},
       {"gpuinfo compare --fleet reports/ --expect-hosts hosts.txt",
        "Count the good nodes, and name those to act on."},
       {"srun --label gpuinfo check --json -q | gpuinfo compare --fleet -",
        "The same, straight from the nodes of a job."}});
  command
      .add_option("reports", *paths, "Saved reports: files, folders, JSON Lines, or - for stdin")
      ->type_name("REPORT...")
      ->required();
  auto* fleet = command.add_flag("--fleet")->description(
      "Compare many nodes with each other, not an old report with a new one");
  add_parsed(command, "--expect-hosts", "FILE",
             "Also name the hosts in this list that sent nothing",
             [options](const std::string& path) { options->hosts_file = path; })
      ->needs(fleet);
  add_parsed(
      command, "--max-age", "DURATION",
      "Reports older than this are stale (default: a day older than the newest)",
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
