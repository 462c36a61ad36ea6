#include "commands/command.hpp"
#include "commands/compare/report_reader.hpp"

namespace gpuinfo {

void add_report_command(CLI::App& app, Invocation& invocation) {
  const auto path = std::make_shared<std::string>();
  CLI::App& command = add_command(
      app, "report", "Show a saved report, or convert it to another format",
      {{"gpuinfo report node17.json -o node17.html", "Make a web page to send to someone."},
       {"gpuinfo report node17.json --format markdown", "Print Markdown to paste into an issue."}});
  command.add_option("report", *path, "A report that was saved as JSON, or - for stdin")
      ->type_name("FILE")
      ->required();
  command.callback([&invocation, path] {
    const Selection& selection = invocation.request.selection;
    if (!selection.selectors.empty() || selection.api != ApiChoice::automatic)
      throw UsageError("report shows the whole file, so it takes no --device or --api");
    invocation.saved_report = *path;
    invocation.view.identity = true;
    invocation.action = [path] { return read_one_report(*path); };
  });
}

}  // namespace gpuinfo
