#pragma once

#include "commands/command.hpp"
#include "render/formats.hpp"

namespace gpuinfo {

enum class ColorChoice { automatic, always, never };
GPUINFO_ENUM_NAMES(ColorChoice, "auto", "always", "never")

/// Where the report goes, in which form, and whether a warning changes the exit code.
struct Delivery {
  Format format = Format::table;
  Strings files;
  ColorChoice color = ColorChoice::automatic;
  bool strict = false;
  std::optional<Clock::time_point>
      deadline;  ///< From --deadline, which also limits the time for writing.
};

/// Every command and option, and their parsed values.
struct CommandLine {
  CommandLine();
  CommandLine(const CommandLine&) = delete;

  /// Throws UsageError. A request for help or the version comes back as `invocation.text`.
  void parse(int argc, char** argv);
  /// "list", or "bench" for any of the benchmarks.
  std::string command_name() const;

  CLI::App app;
  Invocation invocation;
  Delivery delivery;
};

}  // namespace gpuinfo
