#include "cli/help_formatter.hpp"

#include <unistd.h>

#include "cli/terminal.hpp"
#include "render/page.hpp"

namespace gpuinfo {
namespace {

void draw_entry(const std::string& term, const std::string& description, Page& page) {
  constexpr size_t kTermWidth = 24;
  if (term.size() > kTermWidth) {
    page.paragraph(term, 2);
    page.paragraph(description, kTermWidth + 3);
  } else {
    page.paragraph(description, 2, term + std::string(kTermWidth - term.size(), ' '));
  }
}

}  // namespace

std::string command_path(const CLI::App& command) {
  return command.get_parent() ? command_path(*command.get_parent()) + " " + command.get_name()
                              : command.get_name();
}

std::string manual_page_name(const CLI::App& command) {
  return replace_all(command_path(command), " ", "-");
}

std::string command_usage(const CLI::App& command) {
  const bool has_children = !command.get_subcommands([](const CLI::App*) { return true; }).empty();
  std::string usage = command_path(command) + (has_children ? " [COMMAND]" : "") + " [OPTIONS]";
  for (const CLI::Option* option : command.get_options()) {
    if (!option->nonpositional()) usage += " " + option->get_type_name();
  }
  return usage;
}

std::string option_synopsis(const CLI::Option& option) {
  if (!option.nonpositional()) return option.get_type_name();
  Strings names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return join(names, ", ") + (option.get_expected_min() > 0 ? " " + option.get_type_name() : "");
}

std::string format_help(const CLI::App* command, const std::string& /*name*/,
                        CLI::AppFormatMode /*mode*/) {
  Page page({.width = std::min<size_t>(terminal_at(STDOUT_FILENO).width, 100)});
  const auto children = command->get_subcommands([](const CLI::App*) { return true; });
  page.paragraph(command->get_description() + ".");
  page.gap();
  page.paragraph(command_usage(*command), 0, "Usage:");
  if (!children.empty()) page.heading("Commands:");
  for (const CLI::App* child : children)
    draw_entry(child->get_name(), child->get_description(), page);
  page.heading("Options:");
  for (const CLI::Option* option : command->get_options())
    draw_entry(option_synopsis(*option), option->get_description(), page);
  page.gap();
  page.paragraph(command->get_parent()
                     ? "For --device, --json and the other shared options, see: gpuinfo --help"
                     : "For a command's own options, see: gpuinfo COMMAND --help");
  page.paragraph("For more detail and the exit codes, see: man " + manual_page_name(*command));
  page.gap();
  for (const std::string& line : split(command->get_footer(), "\n")) {
    line.starts_with("      ") ? page.paragraph(std::string(trim(line)), 6) : page.verbatim(line);
  }
  return page.text();
}

}  // namespace gpuinfo
