#include "cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cli/completion.hpp"
#include "cli/error_message.hpp"
#include "cli/manual.hpp"
#include "cli/run.hpp"
#include "process/interrupt.hpp"
#include "process/out_of_memory.hpp"

namespace gpuinfo {
namespace {

/// A closed stdout would be reused for the next file or socket, which would then get the report.
void occupy_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int run_program(int argc, char** argv) {
  try {
    const OutOfMemoryExit last_resort([] { return print_error("out of memory", kExitUsage); });
    occupy_standard_descriptors();
    CommandLine command_line;
    const Strings words(argv + 1, argv + argc);
    if (!words.empty() && words.front() == kCompletionFlag) {
      command_line.invocation.text = [&] {
        return complete(command_line.app, {words.begin() + 1, words.end()});
      };
    } else if (words.size() == 2 && words.front() == kManualFlag) {
      write_manual(command_line.app, words.back());
      return 0;
    } else {
      command_line.parse(argc, argv);
    }
    return run_command(command_line);
  } catch (const UsageError& error) {
    // An interrupt makes reading an input fail too, and then the exit code is the signal's.
    return print_error(error.what(), exit_code_of_interrupt().value_or(kExitUsage));
  } catch (const std::bad_alloc&) {
    // A run that is out of memory still gives a report, so this came from reading the options.
    return print_error("out of memory", kExitUsage);
  } catch (const std::exception& error) {
    return print_error(
        std::string("internal error (a bug in gpuinfo, not a fault of the hardware): ") +
            error.what(),
        kExitBug);
  }
}

}  // namespace gpuinfo
