#include "cli/manual.hpp"

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/errors.hpp"
#include "cli/help_formatter.hpp"
#include "host/output_file.hpp"
#include "render/page.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

std::string roff_escaped(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "-", "\\-"), "'", "\\(aq"), "°", "\\(de");
}

std::string roff(std::string_view text) {
  std::string lines;
  for (const std::string& line : wrap_text(text, 66))
    lines += (line.starts_with('.') ? "\\&" : "") + roff_escaped(line) + "\n";
  return lines;
}

std::string tagged(const std::string& term, const std::string& description) {
  return ".TP\n\\fB" + roff_escaped(term) + "\\fR\n" +
         roff(description.ends_with('.') ? description : description + ".");
}

/// The part of man/descriptions.roff between this page's marker and the next.
std::string written_text(const std::string& page) {
  const std::string marker = "\n.\\\" page ", start = marker + page + "\n";
  std::string_view text = embedded_file("descriptions.roff");
  if (!contains(text, start)) throw UsageError("man/descriptions.roff has no page " + page);
  text.remove_prefix(text.find(start) + start.size());
  return std::string(trim(text.substr(0, text.find(marker)))) + "\n";
}

/// Keys that have the same metrics share an entry.
std::string threshold_entries(const TestFamily& family) {
  std::vector<std::pair<std::string_view, Strings>> groups;
  Strings keys;
  for (const TestDescriptor& test : test_descriptors()) {
    if (test.family != &family) continue;
    keys.emplace_back(test.test);
    if (test.metrics.empty()) continue;
    const auto same =
        std::ranges::find(groups, test.metrics, [](const auto& group) { return group.first; });
    (same == groups.end() ? groups.emplace_back(test.metrics, Strings{}) : *same)
        .second.emplace_back(test.test);
  }
  if (!family.metrics.empty()) groups.insert(groups.begin(), {family.metrics, keys});
  std::string text;
  for (const auto& [metrics, owners] : groups) {
    const bool adds = !text.empty() && !family.metrics.empty();
    text += ".PP\n.ft B\n" + roff(join(owners, ", ")) + ".ft R\n.RS\n" +
            roff((adds ? "Also " : "") + join(split(metrics, " "), ", ") + ".") + ".RE\n";
  }
  return text;
}

std::string threshold_list() {
  std::string text;
  for (const TestFamily* family : test_families()) {
    if (family->has_thresholds) text += threshold_entries(*family);
  }
  return text;
}

std::string commands_and_options(const CLI::App& command) {
  const auto children = command.get_subcommands([](const CLI::App*) { return true; });
  std::string text = children.empty() ? "" : ".SH COMMANDS\n";
  for (const CLI::App* child : children)
    text += tagged(child->get_name(), fmt::format("{}. See {}(1)", child->get_description(),
                                                  manual_page_name(*child)));
  text += ".SH OPTIONS\n";
  for (const CLI::Option* option : command.get_options())
    text += tagged(option_synopsis(*option), option->get_description());
  if (command.get_parent())
    text += ".PP\nThe options that all commands share are in\n.BR gpuinfo (1).\n";
  return text;
}

std::string examples_section(const CLI::App& command) {
  std::string text = ".SH EXAMPLES\n";
  const Strings lines = split(command.get_footer(), "\n");
  for (size_t i = 1; i + 1 < lines.size(); i += 2)
    text += tagged(std::string(trim(lines[i])), std::string(trim(lines[i + 1])));
  return text;
}

}  // namespace

void write_manual(const CLI::App& command, const std::string& folder) {
  const std::string name = manual_page_name(command);
  std::string title = name, body = written_text(name);
  std::ranges::transform(title, title.begin(), ::toupper);
  body.insert(std::min(body.find(".SH SEE ALSO"), body.size()), examples_section(command));
  body.insert(body.find(".SH "), commands_and_options(command));
  save_file(
      folder + "/" + name + ".1",
      fmt::format(
          ".TH {} 1 {} \"gpuinfo {}\"\n.nh\n.ad l\n.SH NAME\n{}.SH SYNOPSIS\n{}.SH DESCRIPTION\n{}",
          title, GPUINFO_RELEASE_DATE, GPUINFO_VERSION,
          roff(name + " - " + command.get_description()), roff(command_usage(command)),
          replace_all(body, ".\\\" thresholds\n", threshold_list())));
  for (const CLI::App* child : command.get_subcommands([](const CLI::App*) { return true; }))
    write_manual(*child, folder);
}

}  // namespace gpuinfo
