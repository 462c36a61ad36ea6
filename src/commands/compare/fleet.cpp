#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "commands/compare/host_file.hpp"
#include "commands/compare/report_reader.hpp"
#include "commands/compare/run.hpp"
#include "diagnosis/fleet/verdict.hpp"
#include "host/input_file.hpp"
#include "process/interrupt.hpp"

namespace gpuinfo {
namespace {

std::vector<ExpectedHost> read_expected_hosts(const std::string& path) {
  const std::string text = read_input(path, 16 * kMiB);
  std::vector<ExpectedHost> hosts;
  try {
    for (Strings& names : parse_host_file(text))
      hosts.push_back({std::move(names), "it is in the list of expected hosts"});
  } catch (const UsageError& error) {
    throw UsageError("in '" + path + "': " + error.what());
  }
  return hosts;
}

std::string first_few_paths(Strings paths) {
  constexpr size_t kMostShown = 5;
  const size_t count = paths.size();
  paths.resize(std::min(count, kMostShown));
  return join(paths, ", ") +
         (count > kMostShown ? fmt::format(" and {} more", count - kMostShown) : "");
}

void note_passed_over(PassedOver& passed, const FleetOptions& options, FleetEvidence& fleet) {
  std::erase_if(passed.files, [&options](const std::string& file) {
    std::error_code ignored;
    return options.hosts_file && std::filesystem::equivalent(file, *options.hosts_file, ignored);
  });
  if (!passed.files.empty())
    fleet.notes.push_back(
        {"Only the .json and .jsonl files directly in a folder are read, so these were ignored: " +
         first_few_paths(passed.files) + "."});
  if (passed.lines > 0)
    fleet.notes.push_back({fmt::format("{} between the reports {} ignored. The first is {}",
                                       count_of(passed.lines, "line"),
                                       passed.lines == 1 ? "was" : "were", passed.first_line)});
  for (const auto& [host, line] : passed.hosts)
    fleet.expected.push_back({{host}, line, /*listed=*/false});
}

}  // namespace

Report compare_fleet(const Strings& paths, const FleetOptions& options) {
  FleetEvidence fleet;
  if (options.hosts_file) fleet.expected = read_expected_hosts(*options.hosts_file);
  PassedOver passed;
  Strings comparisons;
  const auto add = [&](SavedReport& saved) {
    if (!saved.report) {
      fleet.unreadable.push_back({saved.origin, saved.problem, saved.node, saved.named_after_file});
    } else if (saved.report->command == "compare") {
      comparisons.push_back(saved.origin);
    } else {
      fleet.records.add(*saved.report, saved.label);
    }
  };
  for (const std::string& path : paths) read_reports(path, add, ReportParts::for_fleet, passed);
  note_passed_over(passed, options, fleet);
  if (!comparisons.empty())
    fleet.notes.push_back(
        {"Reports made by compare do not describe a node, so these were ignored: " +
         first_few_paths(comparisons) + "."});
  if (interrupting_signal() != 0) {
    // Nodes that an interrupt left unread are not missing.
    fleet.expected.clear();
  } else if (fleet.records.nodes.empty() && fleet.unreadable.empty() && fleet.expected.empty()) {
    throw UsageError(
        "no report of a node was found; folders are searched for .json and .jsonl files");
  }
  return judge_fleet(
      fleet, {options.tolerance, static_cast<double>(std::time(nullptr)), options.max_age_seconds});
}

}  // namespace gpuinfo
