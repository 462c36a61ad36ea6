// Copies between devices, through the fake CUDA that runs its work and through PoCL.
#include <set>

#include "peer/servers.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo::test {
namespace {

using Ways = std::set<std::pair<int, int>>;

Ways ways_with(const Report& report, const std::string& key, Status status) {
  Ways ways;
  for (const Result& one : report.results) {
    if (one.peer && one.key == key && one.status == status)
      CHECK(ways.emplace(*one.device, *one.peer).second);
  }
  return ways;
}

size_t passes(const Report& report, const std::string& key) {
  return ways_with(report, key, Status::pass).size();
}

void add_peers(Machine& machine, const std::string& api, int devices,
               const std::string& orders = "") {
  api == "cuda" ? machine.add_running_cuda(devices, orders)
                : machine.add_wrapped_pocl("device=99 " + orders, devices);
}

/// A hang ends sooner than usual, and still long after the slowest start.
const std::string kSoonHung = kSanitized ? " --timeout 8s" : " --timeout 5s";

}  // namespace

TEST_CASE("healthy nodes of 2 and 8 pass every kind of transfer for every ordered pair") {
  const std::string api = GENERATE("cuda", "opencl");
  const size_t devices = GENERATE(2, 8);
  INFO(api << " " << devices);
  Machine machine;
  add_peers(machine, api, static_cast<int>(devices));
  const Report report = machine.report("bench peer --strict");
  CHECK(report.findings.empty());
  using namespace peer_tests;
  const Strings keys = api == "cuda"
                           ? Strings{kStaged, kDirect, kKernelWrite, kKernelRead, kTwoWay, kLatency}
                           : Strings{kStaged, kDirect, kMigrate, kTwoWay, kLatency};
  for (const std::string& key : keys) CHECK(passes(report, key) == devices * (devices - 1));
  CHECK(report.results.size() == keys.size() * devices * (devices - 1));
  CHECK(result(report, kDirect).metric("bytes_per_second") > 0);
}

TEST_CASE("a direct copy that is dropped, cut short, flipped or hung is traced to its way") {
  const std::string api = GENERATE("cuda", "opencl");
  const auto [fault, words] =
      GENERATE(table<std::string, std::string>({{"drop", "8 bytes never arrived"},
                                                {"short", "8 bytes arrived truncated"},
                                                {"flip", "8 bytes arrived corrupted"},
                                                {"hang", "it hung"}}));
  INFO(api << " " << fault);
  Machine machine;
  add_peers(machine, api, 3, "from=2 to=0 peer_fault=" + fault);
  const Report report = machine.report("bench peer" + (fault == "hang" ? kSoonHung : ""), 1);
  REQUIRE(finding_ids(report) == Strings{"peer-copy-broken"});
  const Finding broken = finding(report, "peer-copy-broken");
  CHECK((broken.device == 2 && broken.peer == 0));
  CHECK(contains(broken.summary, "from device 2 to device 0"));
  CHECK(contains(broken.evidence.at(0), words));
  CHECK(ways_with(report, peer_tests::kDirect, Status::fail) == Ways{{2, 0}});
  CHECK(passes(report, peer_tests::kDirect) == 5);
  CHECK(passes(report, peer_tests::kStaged) == 6);
}

TEST_CASE("one bad GPU of eight is one finding about that GPU") {
  const auto [api, fault] = GENERATE(
      table<std::string, std::string>({{"cuda", "flip"}, {"cuda", "error"}, {"opencl", "drop"}}));
  INFO(api << " " << fault);
  Machine machine;
  add_peers(machine, api, 8, "bad_gpu=5 peer_fault=" + fault);
  const Report report = machine.report(
      "stress --phase peer --duration 0.2s" + std::string(api == "cuda" ? "" : " -d cpu"), 1);
  REQUIRE(finding_ids(report) == Strings{"peer-copy-broken"});
  const Finding broken = finding(report, "peer-copy-broken");
  CHECK((broken.device == 5 && !broken.peer));
  CHECK(passes(report, peer_tests::kDirect) == 42);
  CHECK(passes(report, peer_tests::kLoad) == 42);
}

TEST_CASE("pairs that hang together are tried again apart, and links that only hang are left") {
  Machine machine;
  add_peers(machine, "cuda", 4, "peer_fault=hang");
  SKIP_UNLESS(add_nvlinks(machine, 4, kOnNvswitch), kNoNvmlHeader);
  const Report report = machine.report("bench peer" + kSoonHung, 1);
  for (const Finding& one : report.findings)
    CHECK((one.id == FindingId::peer_copy_broken && one.action == Action::inspect));
  CHECK(report.findings.size() == 1);
  CHECK(passes(report, peer_tests::kStaged) == 12);
  CHECK(ways_with(report, peer_tests::kDirect, Status::fail).size() == 6);
  CHECK(ways_with(report, peer_tests::kDirect, Status::skipped).size() == 6);
}

TEST_CASE("faults of kernels alone, of large transfers alone, and under load are found") {
  const auto [orders, command, key] = GENERATE(table<std::string, std::string, std::string>(
      {{"via=kernel", "bench peer", peer_tests::kKernelRead},
       {"via=copy after=3", "bench peer", peer_tests::kDirect},
       {"after=40", "stress --phase peer --duration 10s", peer_tests::kLoad}}));
  const std::string fault = GENERATE("drop", "short", "flip");
  INFO(orders << " " << fault);
  Machine machine;
  add_peers(machine, "cuda", 2, orders + " from=1 to=0 peer_fault=" + fault);
  const Report report = machine.report(command, 1);
  CHECK(ways_with(report, key, Status::fail) == Ways{{1, 0}});
  CHECK(contains(finding(report, "peer-copy-broken").summary, "from device 1 to device 0"));
}

TEST_CASE("the finding gives the cause on the path, and its command shows the fault again") {
  Machine machine;
  add_server(machine, 2);
  set_iommu(machine, 2, "DMA-FQ");
  add_peers(machine, "cuda", 2);
  CHECK(machine.report("bench peer").findings.empty());

  add_peers(machine, "cuda", 2, "peer_fault=drop");
  const Report report = machine.report("bench peer", 1);
  CHECK(finding_ids(report) == Strings{"peer-copy-broken", "peer-path-risk"});
  const std::string fix = finding(report, "peer-copy-broken").fix.value();
  CHECK(contains(fix, "iommu=pt"));
  CHECK(machine.shell(split(fix, "\n").back()).code == 1);

  add_peers(machine, "cuda", 2, "peer_fault=drop cuMemHostAlloc=2");
  CHECK_FALSE(
      contains(join(finding(machine.report("bench peer", 1), "peer-copy-broken").evidence, " "),
               "arrive intact"));

  machine.add_running_cuda(2, "cuCtxEnablePeerAccess=205");
  CHECK(contains(finding(machine.report("bench peer", 1), "peer-copy-broken").evidence.at(0),
                 "cuCtxEnablePeerAccess"));
}

TEST_CASE("one bad GPU is not put down to an IOMMU behind which the others work") {
  Machine machine;
  add_server(machine, 4);
  set_iommu(machine, 4, "DMA-FQ");
  add_peers(machine, "cuda", 4, "peer_fault=flip from=0");
  const Report report = machine.report("stress --phase peer --duration 0.1s", 1);
  CHECK(finding(report, "peer-copy-broken").action == Action::inspect);
  CHECK(std::ranges::count(report.findings, FindingId::peer_path_risk, &Finding::id) == 0);
}

TEST_CASE("a pair without peer access is normal, and one device has no pair") {
  Machine machine;
  add_peers(machine, "cuda", 4, "peers=pairs");
  const Run run =
      machine.gpuinfo("bench peer --strict -o report.json -o report.csv -o report.prom");
  CHECK(run.code == 0);
  CHECK(contains(words_of(run), "the driver offers no peer access, which is normal"));
  const auto report = Json::parse(machine.read("report.json")).get<Report>();
  CHECK(ways_with(report, peer_tests::kDirect, Status::pass) ==
        Ways{{0, 1}, {1, 0}, {2, 3}, {3, 2}});
  CHECK(passes(report, peer_tests::kIndirect) == 8);
  CHECK(passes(report, peer_tests::kTwoWay) == 12);
  CHECK(machine.read("report.csv").starts_with("device,api,key,status,reason,metric,value,peer\n"));
  CHECK(
      contains(machine.read("report.prom"), R"(key="peer.direct",device="3",api="cuda",peer="2")"));
  CHECK(machine.report("compare report.json report.json").findings.empty());
  for (const char* command : {"bench peer -d 1", "stress --phase peer -d 1"})
    CHECK(contains(machine.report(command, 3).summary(), "no second device"));
}

TEST_CASE("without peer access, a sweep still finds that the driver's own copy loses data") {
  Machine machine;
  add_peers(machine, "cuda", 2, "peers=none peer_fault=drop staged=1");
  const Finding broken = finding(machine.report("check --level sweep", 1), "peer-copy-broken");
  CHECK(contains(broken.summary, "The driver's copies"));
  CHECK_FALSE(contains(broken.fix.value(), "ACS"));
}

TEST_CASE("two GPUs whose copies end the worker are named, and no third") {
  Machine machine;
  add_peers(machine, "cuda", 5, "peer_fault=error bad_gpu=1 at=cuMemcpyPeerAsync do=crash only=3");
  const Report report = machine.report("stress --phase peer --duration 0.1s", 1);
  REQUIRE(report.findings.size() == 2);
  CHECK((report.findings[0].device == 1 && report.findings[1].device == 3));
}

TEST_CASE("a slow pair is a warning, but only beside pairs that are known to be connected alike",
          "[serial]") {
  Machine machine;
  add_peers(machine, "cuda", 4, "link_rate=50000000 peer_fault=slow percent=20 from=1 to=3");
  CHECK(machine.report("bench peer").findings.empty());
  SKIP_UNLESS(add_nvlinks(machine, 4, kOnNvswitch), kNoNvmlHeader);
  const Report report = machine.report("bench peer");
  REQUIRE(finding_ids(report) == Strings{"slow-device"});
  const Finding slow = finding(report, "slow-device");
  CHECK((slow.severity == Severity::warning && slow.device == 1 && slow.peer == 3));
}

TEST_CASE("the peer phase watches the links' counters, also in exclusive mode") {
  Machine machine;
  add_peers(machine, "cuda", 2, "compute_mode=3");
  CHECK(passes(machine.report("stress --phase fp32,peer --duration 0.5s --strict"),
               peer_tests::kLoad) == 2);
  SKIP_UNLESS(
      add_nvlinks(machine, 2, std::string(kOnNvswitch) + " link_replays=0 1.link_replays=0>7"),
      kNoNvmlHeader);
  const Report report = machine.report("stress --phase peer --duration 0.5s");
  CHECK(finding_ids(report) == Strings{"nvlink-errors"});
  CHECK(finding(report, "nvlink-errors").device == 1);
}

TEST_CASE("a sweep of eight NVLinked GPUs starts no driver for its pairs, and names a bad GPU") {
  Machine machine;
  add_peers(machine, "cuda", 8, "peer_fault=drop bad_gpu=6 log=" + machine.path("calls"));
  SKIP_UNLESS(add_nvlinks(machine, 8, kOnNvswitch), kNoNvmlHeader);
  const Report report =
      machine.report("check --level sweep --ignore slow-device --save-snapshot saved.json", 1);
  CHECK(finding_ids(report, Severity::error) == Strings{"peer-copy-broken"});
  for (const Check& check : report.checks) {
    if (check.name == "peers") CHECK((check.state == CheckState::fail) == (check.device == 6));
    if (check.name == "tests") CHECK(check.state == CheckState::pass);
  }
  const Strings words = split(machine.read("calls"), " \n");
  CHECK(std::ranges::count(words, "init") == 9);
  CHECK(std::ranges::count(words, "context") == 16);
  CHECK(machine.report("check --from-snapshot saved.json -d 6", 1).leading_finding()->device == 6);
  const Report others =
      machine.report("check --from-snapshot saved.json --ignore slow-device -d 0,1,2");
  // These fake links are as fast as the CPU is free, so a pair may be slow, which is a warning.
  // That also marks its other end, which need not be selected.
  int verified = 0;
  bool slow = false;
  for (const Check& check : others.checks) {
    if (check.name != "peers") continue;
    CHECK((check.state == CheckState::pass || check.state == CheckState::warn));
    verified += check.device && *check.device <= 2 ? 1 : 0;
    slow |= check.state == CheckState::warn;
  }
  CHECK(verified == 3);
  CHECK(contains(others.summary(), "copies between all GPUs verified") == !slow);
}

TEST_CASE("one real GPU that is shown as four passes all four kinds of transfer", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_split_gpu(4), "there is no NVIDIA GPU");
  const Report report = machine.report("bench peer --strict");
  using namespace peer_tests;
  for (const char* key : {kStaged, kDirect, kKernelWrite, kKernelRead, kTwoWay, kLatency})
    CHECK(passes(report, key) == 12);
  CHECK(passes(machine.report("stress --phase peer --duration 2s --strict"), kLoad) == 12);
}

}  // namespace gpuinfo::test
