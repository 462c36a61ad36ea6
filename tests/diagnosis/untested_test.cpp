// What a run says when it could test nothing.
#include "diagnosis/judged.hpp"

namespace gpuinfo::test {

TEST_CASE("a run whose tests were all skipped does not claim to have run on the CPU") {
  const Policy policy{.purpose = Purpose::measure,
                      .selection = {.cpus = Selection::Cpus::if_no_gpu}};
  Observation seen{.snapshot = snapshot_of({.pocl = true})};
  seen.tests.results = {{.test = "peer",
                         .key = "peer",
                         .device = 0,
                         .status = Status::skipped,
                         .reason = "there is no second device"}};
  const Report skipped = judge_observation(seen, policy);
  CHECK(skipped.summary() == "no test ran, because there is no second device");
  CHECK(skipped.notes.empty());
  CHECK(skipped.findings.empty());
  seen.tests.results.front().status = Status::pass;
  CHECK(contains(judge_observation(seen, policy).notes.at(0).text, "ran on the CPU"));
}

TEST_CASE("a run without devices suggests doctor only if it has not found the cause itself") {
  const NodeModel node{.faults = {SoftwareFault::loader_missing}};
  const Report checked = judged(node);
  CHECK(checked.verdict() == Verdict::untested);
  CHECK(finding_ids(checked) == Strings{"opencl-loader-missing"});
  CHECK(checked.notes.empty());
  CHECK(contains(judged(node, {.purpose = Purpose::stress}).notes.at(0).text, "gpuinfo doctor"));
}

}  // namespace gpuinfo::test
