#include "base/errors.hpp"
#include "diagnosis/node_model.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

Json without_duration(Json report) {
  report.erase("duration_seconds");
  return report;
}

std::string refusal_of(const std::string& text) {
  try {
    parse_observation(text);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_CASE("a snapshot gives the same report on a machine whose drivers all crash") {
  const std::string command = GENERATE("doctor", "check", "check --level passive -d all");
  Machine origin, elsewhere;
  origin.add_wrapped_pocl(std::string("bus=0x10 ") + GENERATE("", "at=read do=flip"));
  origin.install("fake_nvml", "libnvidia-ml.so.1", "remap_pending=1");
  const Run live = origin.gpuinfo(command + " --json --save-snapshot s.json");
  elsewhere.add_nvidia("at=dlopen do=crash touch=reached");
  elsewhere.add_fake_icd("crashing", "at=dlopen do=crash touch=reached");
  const Run saved = elsewhere.gpuinfo(split(command, " ").front() + " --json --from-snapshot " +
                                      origin.path("s.json"));
  CHECK(saved.code == live.code);
  CHECK(without_duration(saved.json()) == without_duration(live.json()));
  CHECK(elsewhere.read("reached").empty());
}

TEST_CASE("a snapshot is judged with the policy of the run that opens it") {
  const Machine machine;
  machine.add_nvidia("gpus=2 uncorrected=1");
  machine.report("check --level passive --ignore ecc-errors --save-snapshot s.json");
  CHECK(finding_ids(machine.report("check --from-snapshot s.json", 1)).size() == 2);
  CHECK(finding_ids(machine.report("check --from-snapshot s.json -d 1", 1)).size() == 1);
  CHECK(contains(machine.gpuinfo("check --from-snapshot s.json --level standard").err,
                 "level passive"));
  // It holds no test, so the doctor cannot pass it.
  machine.add_nvidia("gpus=2");
  machine.report("check --level passive --save-snapshot s.json");
  machine.report("doctor --from-snapshot s.json", 3);
}

TEST_CASE("a snapshot's tests count only for their own API and level") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.add_nvidia("gpus=1", "cuCtxCreate_v2=999");
  machine.report("check --api opencl --save-snapshot good.json");
  machine.report("check --api cuda --save-snapshot bad.json", 1);
  for (const std::string other :
       {"good.json --api cuda", "good.json -d cuda:0 --api cuda", "bad.json --api opencl"}) {
    const Run run = machine.gpuinfo("check --from-snapshot " + other);
    CHECK(run.code == 2);
    CHECK(contains(words_of(run), "ran through"));
  }
  machine.report("check --from-snapshot good.json --api opencl");
  machine.report("check --from-snapshot bad.json --level passive");
}

TEST_CASE("a snapshot holds no user's name, command line or unrelated variable") {
  Machine machine;
  machine.add_nvidia("gpus=1");
  machine.register_icd("own", "/home/wilhelmina/lib/libgone.so");
  machine.environment["USER"] = "bartholomew";
  machine.environment["API_TOKEN"] = "hunter2";
  machine.environment["LD_LIBRARY_PATH"] =
      machine.path("lib") + ":/scratch/bartholomew/lib:/tmp/of-bartholomew_2:/home/users/cornelia";
  machine.write_kernel_log({"NVRM: Xid (PCI:0000:10:00): 13, pid=7, name=secret_project, Ch 1",
                            "amdgpu 0000:10:00.0: amdgpu: [gfxhub] page fault (src_id:0 ring:24 "
                            "vmid:8 pasid:1, for process secret_project pid 7)"});
  machine.report("check --level passive --save-snapshot s.json");
  const std::string saved = machine.read("s.json");
  CHECK(contains(saved, "/scratch/USER/lib"));
  for (const char* personal :
       {"wilhelmina", "cornelia", "bartholomew", "hunter2", "API_TOKEN", "secret_project"})
    CHECK_FALSE(contains(saved, personal));
}

TEST_CASE("a truncated or foreign snapshot is exit 2 with the cause") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  machine.report("check --level passive --save-snapshot s.json -o report.json");
  const std::string whole = machine.read("s.json");
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {whole.substr(0, whole.size() / 2), "truncated"},
           {"", "empty"},
           {"PASS: all is well", "not valid JSON"},
           {"{\"snapshot_version\": 1,}", "not valid JSON"},
           {"[1, 2]", "not a gpuinfo snapshot"},
           {machine.read("report.json"), "a report, not a snapshot"},
           {replace_all(whole, "\"snapshot_version\": ", "\"snapshot_version\": 9"),
            "update gpuinfo"},
           {replace_all(whole, "uncorrected_errors", "other"), "sensors/uncorrected_errors"}}) {
    machine.write("bad.json", text);
    const Run run = machine.gpuinfo("doctor --from-snapshot bad.json");
    INFO(run.err);
    CHECK(run.code == 2);
    CHECK(contains(words_of(run), cause));
  }
  machine.write("mailed.json", "\uFEFF" + replace_all(whole, "\n", "\r\n"));
  machine.report("check --from-snapshot mailed.json");
}

TEST_CASE("a snapshot that has lost any field is refused, and any other damage is survived") {
  const NodeModel node{.gpus = {{.instances = 1, .fault = HardwareFault::ecc}}};
  const Json whole = Json::parse(write_observation(observation_of(node, {}), {}));
  const Json leaves = whole.flatten();
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const Json::json_pointer place(
        std::next(leaves.begin(), static_cast<long>(random() % leaves.size())).key());
    INFO(place.to_string());
    Json damaged = whole;
    damaged[place] = Json::array({-1, 99, "x", nullptr, Json::object()}).at(random() % 5);
    if (refusal_of(dump(damaged)).empty())
      CHECK_NOTHROW(judge_observation(parse_observation(dump(damaged)), {}).summary());
    Json& parent = damaged[place.parent_pointer()];
    if (!parent.is_object()) continue;
    parent.erase(place.back());
    CHECK_FALSE(refusal_of(dump(damaged)).empty());
  }
}

TEST_CASE("a real GPU's snapshot gives the verdict of the live run", "[gpu]") {
  Machine origin;
  const Machine elsewhere;
  SKIP_UNLESS(origin.use_real_gpu(), "no NVIDIA GPU");
  const std::string command = GENERATE("doctor", "check");
  const Json live = origin.gpuinfo(command + " --json --save-snapshot s.json").json();
  const Run saved = elsewhere.gpuinfo(command + " --json --from-snapshot " + origin.path("s.json"));
  for (const char* field : {"status", "summary", "action", "devices", "results"})
    CHECK(saved.json().at(field) == live.at(field));
}

}  // namespace gpuinfo::test
