#include "commands/check/run.hpp"

#include "commands/check/config_file.hpp"
#include "commands/command.hpp"
#include "commands/compare/report_reader.hpp"
#include "commands/snapshot_options.hpp"
#include "diagnosis/threshold_keys.hpp"
#include "report/finding_catalog.hpp"

namespace gpuinfo {
namespace {

/// Drivers report only two numbers, and "90" is a typing mistake for "9.0".
std::string parse_major_minor(const std::string& text, const char* example) {
  const Strings parts = split(text, ".");
  if (parts.empty() || parts.size() > 2 || join(parts, ".") != text ||
      !std::ranges::all_of(parts, all_digits) || parts[0].size() > 2 || parts.back().size() > 2 ||
      (parts.size() == 1 && text >= "30" && text.size() == 2))
    throw UsageError("'" + text + "' is not a version such as " + example);
  return text;
}

void add_expectations(CLI::App& command, Expectations& expect) {
  add_parsed(command, "--expect-gpus", "N", "Fail unless exactly this many GPUs are usable",
             [&](const std::string& text) { expect.gpus = parse_count(text, 0, 4096); });
  add_parsed(command, "--expect-name", "TEXT", "Fail unless every device has this text in its name",
             [&](const std::string& text) {
               if (trim(text).empty()) throw UsageError("it is empty, so any name would match");
               expect.name = text;
             });
  add_repeated(command, "--expect-api", "cuda|opencl", "Fail unless this API can use every device",
               [&](const std::string& text) { expect.apis.push_back(parse_choice<Api>(text)); });
  add_parsed(command, "--min-memory", "SIZE",
             "Fail if a device has less memory. 80GB means the advertised size, of which the "
             "driver keeps a part. 80GiB and 80G are exact",
             [&](const std::string& text) {
               expect.min_memory_bytes = parse_size(text).bytes;
               expect.min_memory_as_sold = lowercase(trim(text)).ends_with("gb");
               if (expect.min_memory_bytes < kMiB)
                 throw UsageError("'" + text + "' is not an amount of memory such as 16G");
             });
  command.add_flag("--expect-idle", expect.idle,
                   "Fail if a process is computing on a GPU, or has left memory allocated on it");
  add_parsed(command, "--min-free", "SIZE",
             "Fail if a GPU has less free memory, such as 70G or 95%",
             [&](const std::string& text) { expect.min_free = parse_test_size(text); });
  add_parsed(command, "--min-driver", "VERSION", "Fail if a device's driver is older than this",
             [&](const std::string& text) {
               if (!all_digits(replace_all(text, ".", "")))
                 throw UsageError("'" + text + "' is not a version such as 550.54");
               expect.min_driver = text;
             });
  add_parsed(command, "--min-cuda", "VERSION",
             "Fail unless every device's driver supports this CUDA version",
             [&](const std::string& text) { expect.min_cuda = parse_major_minor(text, "12.4"); });
  add_parsed(
      command, "--min-capability", "X.Y", "Fail if a device has a lower compute capability",
      [&](const std::string& text) { expect.min_capability = parse_major_minor(text, "8.0"); });
  command.add_flag("--expect-stock", expect.stock,
                   "Fail if a GPU's power limit or clocks are lowered, or its ECC is switched off");
  const auto take_threshold = [&expect](bool is_minimum) {
    return [&expect, is_minimum](const std::string& text) {
      require_known_metric(expect.thresholds.emplace_back(parse_threshold(text, is_minimum)));
    };
  };
  add_repeated(command, "--min", "KEY.METRIC=VALUE",
               "Fail if a test's metric is below this on any device, as in "
               "stress.memory.bytes_per_second=2000G. The man page lists the keys and metrics, and "
               "Tab completes them",
               take_threshold(true));
  add_repeated(command, "--max", "KEY.METRIC=VALUE",
               "Fail if a test's metric is above this on any device, as in "
               "check.passive.temperature_celsius=85",
               take_threshold(false));
  add_parsed(command, "--baseline", "FILE",
             "Fail if a device in this earlier report is now missing or slower",
             [&](const std::string& path) {
               expect.baseline = read_one_report(path);
               if (expect.baseline->devices.empty())
                 throw UsageError("'" + path + "' has no device, so anything would match it");
             });
  add_tolerance(command, expect.tolerance);
}

void add_severity_options(CLI::App& command, Policy& policy) {
  add_repeated(command, "--ignore", "FINDING-ID",
               "Report this finding as info, so that it does not affect the verdict",
               [&policy](const std::string& text) {
                 const auto id = finding_named(lowercase(trim(text)));
                 if (!id)
                   throw UsageError("'" + text +
                                    "' is not a finding id; an id is shown in brackets after its "
                                    "finding, such as [throttling]");
                 policy.ignored.insert(*id);
               });
  add_repeated(
      command, "--fail-on", "ID-OR-ACTION",
      "Treat this finding as an error, or every finding that calls for this action, such as reset",
      [&policy](const std::string& text) {
        const std::string name = lowercase(trim(text));
        if (const auto id = finding_named(name)) {
          policy.failing_ids.insert(*id);
        } else if (const auto action = enum_named<Action>(name); action > Action::none) {
          policy.failing_actions.insert(*action);
        } else {
          throw UsageError(
              "'" + text + "' is neither a finding id nor one of the actions " +
              replace_all(choices_of<Action>().substr(name_of(Action::none).size() + 1), "|",
                          ", "));
        }
      });
}

void refuse_contradictions(const CheckOptions& options, bool from_file) {
  if (options.duration_seconds && options.policy.level < Level::standard && !from_file)
    throw UsageError("--duration needs --level standard or burn-in");
  for (const FindingId id : options.policy.ignored) {
    if (options.policy.failing_ids.contains(id))
      throw UsageError("--ignore and --fail-on both name " + std::string(finding_kind(id).name));
  }
}

Report check(const RunOptions& request, const CheckOptions& options, bool level_given,
             SnapshotOptions& snapshots) {
  const Observation& seen = snapshots.obtain([&] { return observe_fitness(request, options); });
  Policy policy = options.policy;
  policy.selection = request.selection;
  if (!level_given) policy.level = seen.level;
  if (level_given && policy.level == Level::passive)
    return judge_observation({seen.snapshot, {}, Level::passive, seen.selection}, policy);
  if (policy.level != seen.level)
    throw UsageError("the snapshot holds the tests of level " + name_of(seen.level) +
                     ", not of level " + name_of(policy.level));
  return judge_observation(seen, policy);
}

}  // namespace

void add_check_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<CheckOptions>();
  const auto snapshots = std::make_shared<SnapshotOptions>();
  CLI::App& command =
      add_command(app, "check", "Test this machine, and say whether it is fit for work",
                  {{"gpuinfo check --expect-gpus 8 -o report.xml -o report.json",
                    "Print a table for the log, and save JUnit and JSON."},
                   {"gpuinfo check --level passive --deadline 4s --format line",
                    "Give a one-line verdict to a scheduler, without disturbing running jobs."}});
  auto* level = add_choice(
      command, "--level", options->policy.level,
      "How much to test. passive only reads, and creates no context. quick (default) adds a short "
      "verified test. sweep takes a few seconds to test every unit, all free memory and the speed. "
      "standard adds 50 s of stress, and burn-in adds an hour");
  add_parsed(
      command, "--duration", "DURATION", "How long the stress lasts at level standard or burn-in",
      [options](const std::string& text) { options->duration_seconds = parse_duration(text); });
  add_parsed(
      command, "--deadline", "DURATION", "Give a verdict within this time, whatever happens",
      [options](const std::string& text) { options->deadline_seconds = parse_duration(text); });
  command.add_flag("--force", options->force,
                   "At level sweep and above, also load a GPU that other processes are computing "
                   "on, or whose temperature cannot be read");
  add_since(command, options->policy.since_seconds);
  add_expectations(command, options->policy.expectations);
  add_severity_options(command, options->policy);
  snapshots->add_to(command, invocation);
  auto* config = add_parsed(command, "--config", "FILE",
                            "Read options from this TOML file. The command line takes precedence",
                            [](const std::string&) {});
  command.callback([&invocation, &command, options, snapshots, level, config] {
    // A level on the command line also overrules the duration that goes with the file's level.
    const bool duration_overruled = !level->empty() && !options->duration_seconds;
    if (!config->empty()) apply_config_file(command, config->results().back());
    if (duration_overruled && options->policy.level < Level::standard)
      options->duration_seconds.reset();
    refuse_contradictions(*options, snapshots->from_file());
    invocation.action = [&invocation, options, snapshots, level] {
      return check(invocation.request, *options, !level->empty(), *snapshots);
    };
  });
}

}  // namespace gpuinfo
