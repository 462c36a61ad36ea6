#include "cli/command_line.hpp"

#include <span>

#include "cli/help_formatter.hpp"
#include "cli/suggestion.hpp"
#include "commands/list/run.hpp"

namespace gpuinfo {
namespace {

void add_shared_options(CLI::App& app, Invocation& invocation, Delivery& delivery) {
  RunOptions& request = invocation.request;
  add_repeated(
      app, "-d,--device", "SEL",
      "Use only these devices: an index from gpuinfo list, an id such as cuda:0 or opencl:1:0, a "
      "UUID, a PCI address, part of a name, gpu, cpu or all. Repeat the option or use commas",
      [&](const std::string& text) { request.selection.selectors.emplace_back(text); });
  add_choice(app, "--api", request.selection.api,
             "The API to use. auto (default) uses CUDA where it works, and OpenCL elsewhere. nvml "
             "is only for list and show");
  auto* format = add_choice(app, "--format", delivery.format,
                            "Format of the report on stdout (default table)");
  app.add_flag_callback(
         "--json", [&] { delivery.format = Format::json; }, "The same as --format json")
      ->excludes(format);
  add_repeated(
      app, "-o,--output", "FILE",
      "Also save the report. The extension sets the format: .json, .html, .md, .csv, .xml (JUnit), "
      ".prom or .txt. Use - for stdout. May be repeated",
      [&](const std::string& path) {
        if (lowercase(path).ends_with(".npy"))
          throw UsageError(
              "this option saves the report; bench median saves its array with --save");
        if (path != "-") delivery.files.push_back(path);  // Stdout gets the report anyway.
      },
      '\0');
  add_parsed(
      app, "--timeout", "DURATION",
      "How long to wait for a driver to respond before it counts as hung (default 30s)",
      [&](const std::string& text) { request.supervision.timeout_seconds = parse_duration(text); });
  app.add_flag("--strict", delivery.strict, "Exit with code 1 on a warning too");
  add_choice(app, "--color", delivery.color,
             "When to use colour. auto (default) uses it on a terminal, unless NO_COLOR is set");
  auto* quiet = app.add_flag("-q,--quiet", invocation.view.quiet,
                             "Show no progress and fewer notes, and print JSON on one line");
  app.add_flag("-v,--verbose", invocation.view.verbose, "Show more detail")->excludes(quiet);
  app.set_version_flag("--version", "gpuinfo " GPUINFO_VERSION, "Print the version");
}

const CLI::App& innermost_command(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost_command(*app.get_subcommands().front());
}

/// The command that `gpuinfo help WORDS` asks about.
const CLI::App& command_named(const CLI::App& parent, std::span<char*> words) {
  if (words.empty()) return parent;
  const auto named = parent.get_subcommands(
      [&words](const CLI::App* child) { return child->get_name() == words.front(); });
  if (!named.empty()) return command_named(*named.front(), words.subspan(1));
  if (words.front()[0] == '-') return parent;
  throw UsageError(explain_unexpected(parent, words.front()));
}

void refuse_unused_fields(const View& view, const Delivery& delivery) {
  const auto has_columns = [&delivery](const std::string& path) {
    const Format format = format_of_file(path).value_or(delivery.format);
    return format == Format::table || format == Format::csv || format == Format::html ||
           format == Format::markdown;
  };
  if (!view.fields.empty() && !has_columns("") && std::ranges::none_of(delivery.files, has_columns))
    throw UsageError("--fields chooses columns, and " + name_of(delivery.format) +
                     " has none; leave it out, or use --format csv");
}

}  // namespace

CommandLine::CommandLine()
    : app("Lists, diagnoses, stresses and benchmarks OpenCL and CUDA devices", "gpuinfo") {
  app.formatter_fn(format_help);
  app.set_help_flag("-h,--help", "Print this help");
  app.require_subcommand(0, 1);
  app.footer(examples_footer(
      {{"gpuinfo", "List the GPUs and other compute devices."},
       {"gpuinfo top", "Watch how busy the GPUs are, and which processes use them."},
       {"gpuinfo doctor", "Find out why a GPU is missing or does not work."},
       {"gpuinfo check", "Test every GPU for a second, and give a verdict."}}));
  add_shared_options(app, invocation, delivery);
  for (const auto add :
       {add_list_command, add_show_command, add_top_command, add_pick_command, add_topology_command,
        add_doctor_command, add_kernel_command, add_maps_command, add_limits_command,
        add_stress_command, add_bench_command, add_check_command, add_compare_command,
        add_report_command, add_schema_command})
    add(app, invocation);
}

void CommandLine::parse(int argc, char** argv) {
  invocation.action = [this] { return list(invocation.request); };
  if (argc > 1 && argv[1] == std::string_view("help")) {
    const CLI::App& command = command_named(app, {argv + 2, argv + argc});
    invocation.text = [&command] { return format_help(&command, "", CLI::AppFormatMode::Normal); };
    return;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    invocation.text = [this] { return app.help(); };
  } catch (const CLI::CallForVersion& version) {
    invocation.text = [line = std::string(version.what())] { return line + "\n"; };
  } catch (const CLI::ExtrasError& error) {
    const CLI::App& command = innermost_command(app);
    throw UsageError(app.remaining(true).empty()
                         ? error.what()
                         : explain_unexpected(command, app.remaining(true).front()));
  } catch (const CLI::ArgumentMismatch& error) {
    throw UsageError(split(error.what(), ": ").front() +
                     " needs one value; see: " + command_path(innermost_command(app)) + " --help");
  } catch (const CLI::RequiredError&) {
    throw UsageError("an argument is missing; usage: " + command_usage(innermost_command(app)));
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see: " + command_path(innermost_command(app)) +
                     " --help");
  }
  if (invocation.request.selection.api == ApiChoice::nvml && !invocation.text &&
      command_name() != "list" && command_name() != "show")
    throw UsageError("NVML cannot run kernels, so --api nvml is only for list and show");
  if (!invocation.text) refuse_unused_fields(invocation.view, delivery);
  if (const CLI::Option* deadline = innermost_command(app).get_option_no_throw("--deadline");
      deadline && !deadline->empty() && !invocation.text)
    delivery.deadline = after(parse_duration(deadline->results().back()));
}

std::string CommandLine::command_name() const {
  return app.get_subcommands().empty() ? "list" : app.get_subcommands().front()->get_name();
}

}  // namespace gpuinfo
