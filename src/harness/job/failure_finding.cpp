#include "harness/job/failure_finding.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuinfo {

bool is_compilation(const CallFailure& failure) {
  return failure.call == "clBuildProgram" || failure.call == "cuModuleLoadDataEx";
}

Finding failure_finding(const CallFailure& failure, const std::string& activity) {
  const bool compiler = is_compilation(failure);
  Finding finding{.id = compiler ? FindingId::compiler_broken : FindingId::context_failed,
                  .summary = compiler
                                 ? "The driver's compiler rejects a valid kernel"
                                 : "A context or queue could not be created, or became invalid",
                  .evidence = {fmt::format("{}, in {}", failure.describe(), activity)},
                  .fix = "Look for the cause with:\ngpuinfo doctor"};
  if (std::ranges::count(error_names(failure.api), failure.code, &ErrorName::code) > 0)
    *finding.fix +=
        fmt::format("\ngpuinfo doctor --explain {}:{}", name_of(failure.api), failure.code);
  if (failure.code == kMissingSymbol) finding.fix = "Reinstall or update the driver.";
  Strings log = split(failure.log, "\n");
  log.resize(std::min<size_t>(log.size(), 5));
  for (const std::string& line : log) finding.evidence.push_back(valid_utf8(line.substr(0, 300)));
  if (compiler && log.empty()) finding.evidence.emplace_back("the build log is empty");
  return finding;
}

Finding missing_device_finding(const std::string& evidence) {
  return {.id = FindingId::context_failed,
          .summary = "The device was listed, but was gone when its test started",
          .evidence = {evidence},
          .fix =
              "The driver failed to load in the test's process, or has lost the device. Look for "
              "the cause with:\ngpuinfo doctor"};
}

}  // namespace gpuinfo
