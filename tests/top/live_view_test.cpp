// `top` on a terminal, which is tmux.
#include "render/screen.hpp"
#include "top/fake_processes.hpp"

namespace gpuinfo::test {
namespace {

/// Runs `script` beside a shell at 80×24 in which `top` has just drawn eight busy GPUs. `see TEXT`
/// waits for the screen to show a text, and `state` prints the terminal's modes. The script must
/// end `top`: the SIGCONT that comes with a hangup can block LeakSanitizer's check at exit for
/// ever.
Run drive_top(const Machine& machine, const std::string& script, const std::string& settings = "") {
  std::string gpus =
      "gpus=8 utilization=97 sm=92 tensor=89 dram=30 pcie_rx=1 pcie_tx=1 power_limit=700000 "
      "clock=1980 throttle=4 ";
  for (int gpu = 0; gpu < 8; ++gpu) {
    gpus += std::to_string(gpu) + ".compute=" + std::to_string(100 + gpu) + ":9000:97 ";
    add_process(machine,
                {.pid = 100 + gpu, .arguments = {"python", "\033[2Jrank" + std::to_string(gpu)}});
  }
  machine.add_nvidia(gpus + settings);
  return machine.shell(R"sh(
    t() { tmux -u -S socket -f /dev/null "$@"; }
    trap 't kill-server' EXIT
    until_true() { for _ in {1..600}; do "$@" && return; sleep 0.03; done; echo "never: $*"; t capture-pane -p; exit 1; }
    shows() { t capture-pane -p | grep -q -- "$1"; }
    see() { until_true shows "$1"; }
    state() { t display -p '#{alternate_on} #{cursor_flag} #{wrap_flag}'; stty -g < "$(t display -p '#{pane_tty}')"; }
    is_restored() { [[ $(state) == "$before" ]]; }
    t new-session -d -x 80 -y 24 "PS1='ready> ' bash --norc --noediting"
    t set status off
    see 'ready>'
    before=$(state)
    t send-keys 'gpuinfo top --interval 0.2; echo "code $?"' Enter
    see 'rank7'
    )sh" + script);
}

}  // namespace

TEST_CASE("the live view fits eight GPUs in 80×24, and follows a resize", "[top]") {
  SKIP_UNLESS(installed("tmux"), "tmux is not installed");
  const Machine machine;
  const Run run = drive_top(machine, R"(
    for gpu in {0..7}; do see "^$gpu Fake GPU.* 92% "; done; t capture-pane -p > narrow
    t resize-window -x 160 -y 24; see '^7 .* 89%  *30% '; t capture-pane -p > wide
    t resize-window -x 60 -y 10; see '↓10 more'
    t send-keys NPage; see 'rank6'; t send-keys Up; see '↑8 ↓2'
    t send-keys q; see 'code 0')");
  INFO(run.out << run.err << machine.read("narrow") << machine.read("wide"));
  CHECK(run.code == 0);
  const Strings narrow = split(machine.read("narrow"), "\n");
  REQUIRE(narrow.size() == 19);
  for (const char* part : {"7 Fake GPU", " 97% ", "██", " 92% ", " 8.8/16.0 ", "░", " 47°C ",
                           " 70/700W ", " 1980 ", " power-cap"})
    CHECK(contains(narrow.at(9), part));
  CHECK(narrow.back().ends_with("python \\x1b[2Jrank7"));
  CHECK(contains(split(machine.read("wide"), "\n").at(9), " 89%   30% "));
}

TEST_CASE("a hung OpenCL driver does not keep the live view from starting", "[top]") {
  SKIP_UNLESS(installed("tmux"), "tmux is not installed");
  const Machine machine;
  add_drm_gpu(machine, "amdgpu");
  machine.add_fake_icd("amd", "bus=3 at=clGetDeviceIDs do=hang");
  const Run run = drive_top(machine, "see 'indices may change'; t send-keys q; see 'code 0'");
  INFO(run.out << run.err);
  CHECK(run.code == 0);
}

TEST_CASE("the live view leaves the terminal as it was", "[top]") {
  SKIP_UNLESS(installed("tmux"), "tmux is not installed");
  const std::string ending =
      GENERATE("t send-keys q; see 'code 0'", "t send-keys C-c; see 'code 130'",
               "kill -TERM $(pgrep -P $(t display -p '#{pane_pid}')); see 'code 143'",
               "t send-keys C-z; see Stopped; is_restored || exit 1; t send-keys bg Enter; sleep "
               "0.3; is_restored || exit 1\n"
               "t send-keys fg Enter; see rank7; t send-keys q; until_true is_restored");
  const Run run =
      drive_top(Machine(), "is_restored && exit 1\n" + ending + "\nis_restored && ! shows rank7");
  INFO(ending << "\n" << run.out << run.err);
  CHECK(run.code == 0);
}

TEST_CASE("the live view goes on, and takes keys, while a driver hangs", "[top]") {
  SKIP_UNLESS(installed("tmux"), "tmux is not installed");
  const Run run = drive_top(
      Machine(), "see '^3 .*stale'; shows '^4 .*power-cap' || exit 1; t send-keys q; see 'code 0'",
      "only=3 at=sensors do=hang after=40");
  INFO(run.out << run.err);
  CHECK(run.code == 0);
}

TEST_CASE("a repaint touches only the lines that differ, and blanks none first", "[top]") {
  CHECK(repaint({"a", "b"}, {"a", "b"}, 4).empty());
  CHECK(repaint({"a", "b", "c"}, {"a", "x"}, 4) == "\033[2;1Hx\033[K\033[3;1H\033[J");
  CHECK(repaint({}, {"\033[1mfull\033[0m"}, 4) == "\033[1;1H\033[1mfull\033[0m");
}

}  // namespace gpuinfo::test
