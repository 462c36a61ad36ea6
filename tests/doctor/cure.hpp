#pragma once

#include "drivers/library.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

/// Checks that doctor gives this finding alone, and passes once the printed commands have run.
inline void check_cure(const Machine& machine, const std::string& id,
                       const std::string& options = "") {
  const Run before = machine.gpuinfo("doctor --strict --json" + options);
  INFO(before.out);
  CHECK(before.code != 0);
  REQUIRE(finding_ids(before.report()) == Strings{id});
  const std::string fix = finding(before.report(), id).fix.value();
  const Run after = machine.shell(fix.substr(fix.find('\n')) + "\ngpuinfo doctor --strict");
  INFO(after.out << after.err);
  CHECK(after.code == 0);
}

}  // namespace gpuinfo::test
