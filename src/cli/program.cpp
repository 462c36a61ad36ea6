#include "cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cli/completion.hpp"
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
    const OutOfMemoryExit last_resort([] { return complain("out of memory", kExitUsage); });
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
    // An interrupt also ends the reading of an input, which is no fault of the input's.
    return complain(error.what(), exit_code_of_interrupt().value_or(kExitUsage));
  } catch (const std::bad_alloc&) {
    // A run has a report even then, so this is about its options and the files that they name.
    return complain("out of memory", kExitUsage);
  } catch (const std::exception& error) {
    return complain(
        std::string("internal error, which says nothing about the hardware: ") + error.what(),
        kExitBug);
  }
}

}  // namespace gpuinfo
