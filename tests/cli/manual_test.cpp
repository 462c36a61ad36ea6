#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

/// The lines that a shell filter picks from the help of a command.
Strings help_entries(const Machine& machine, const std::string& command,
                     const std::string& pattern) {
  return split(machine.shell("COLUMNS=100 gpuinfo " + command + " --help | " + pattern).out, "\n");
}

void check_documented(const Machine& machine, const std::string& command) {
  INFO(command);
  const std::string page = machine.read("gpuinfo" + replace_all(command, " ", "-") + ".1");
  const std::string offered = machine.gpuinfo("--internal-complete " + command + " --").out;
  CHECK((contains(page, ".SH EXIT STATUS") && contains(page, ".SH EXAMPLES\n.TP")));
  const size_t start = page.find(".SH DESCRIPTION\n");
  REQUIRE(start != std::string::npos);
  const std::string description = page.substr(start, page.find("\n.SH ", start) - start);
  CHECK((description.size() > 250 && contains(description, "\n.PP\n")));
  CHECK(contains(page, ".SH SEE ALSO\n"));
  for (const std::string& option :
       help_entries(machine, command, "grep -oP '^  (-., )?\\K--[a-z-]+'")) {
    CHECK(contains(page, replace_all(option, "-", "\\-")));
    CHECK(contains(offered, option + "\t"));
  }
  for (const std::string& child :
       help_entries(machine, command, "sed -n '/^Commands/,/^$/p' | grep -oP '^  \\K[a-z]+'"))
    check_documented(machine, command + " " + child);
}

}  // namespace

TEST_CASE("every command has a described man page, and every option is in it and in completions") {
  const Machine machine;
  REQUIRE(machine.gpuinfo("--internal-manual .").code == 0);
  check_documented(machine, "");
  CHECK(contains(machine.read("gpuinfo-bench-overlap.1"), "timeline"));
  SKIP_UNLESS(installed("mandoc"), "mandoc is not installed");
  CHECK(words_of(machine.shell("mandoc -Tlint *.1")).empty());
}

TEST_CASE(
    "Tab completes commands, values and devices in the real shells, also beside a hung driver") {
  const std::string shell = GENERATE("bash", "zsh", "fish");
  const std::string folder = source_file("completions");
  SKIP_UNLESS(installed(shell) && installed("tmux") && !folder.empty(),
              shell + " or tmux is not installed");
  Machine machine;
  machine.add_nvidia("gpus=1");
  machine.add_fake_icd("hung", "at=dlopen do=hang");
  machine.environment["HOME"] = machine.path("");
  machine.write("sample.cl", "");
  const std::map<std::string, std::string> set_up = {
      {"bash", ". " + folder + "/gpuinfo.bash"},
      {"zsh", "fpath+=" + folder + "; autoload compinit; compinit -uD"},
      {"fish", "source " + folder + "/gpuinfo.fish"}};
  const std::map<std::string, std::string> start = {
      {"bash", "bash --norc"}, {"zsh", "zsh -f"}, {"fish", "fish --no-config"}};
  const Run run = machine.shell(
      "t() { tmux -S socket \"$@\"; }; see() { for i in {1..200}; do t capture-pane -p | grep -q "
      "-- \"$1\" && return; sleep 0.1; done; t capture-pane -p; }\n"
      "t -f /dev/null new -d -x 200 " +
      start.at(shell) + "; t send " + shell_quote(set_up.at(shell) + "; echo rea'dy'") +
      " Enter; see ^ready\n"
      "t send 'gpuinfo kern' Tab; see 'kernel'; t send sam Tab; see sample.cl; t send -- '--format "
      "prom' Tab; see prometheus\n"
      "t send -- '-d cuda:' Tab; see 'kernel sample.cl --format prometheus -d cuda:0'; t "
      "kill-server");
  CHECK(words_of(run).empty());
}

}  // namespace gpuinfo::test
