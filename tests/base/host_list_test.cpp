#include "base/host_list.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

#include "base/errors.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("hosts are written as Slurm's ranges, with their padding") {
  CHECK(host_ranges({}).empty());
  CHECK(host_ranges({"node7"}) == "node7");
  CHECK(host_ranges({"n10", "n9", "n9", "n12"}) == "n[9-10,12]");
  CHECK(host_ranges({"gpu099", "login", "gpu100", "gpu001"}) == "gpu[001,099-100],login");
  CHECK(host_ranges(Strings{"n1", "n02"}) == "n[1,02]");
  CHECK(host_ranges({"r1n1", "r1n2", "r2n1", "a1.x", "a2.x"}) == "a1.x,a2.x,r1n[1-2],r2n1");
}

TEST_CASE("any hosts come back from their ranges") {
  std::mt19937 random(20);
  for (int round = 0; round < 200; ++round) {
    std::set<std::string> hosts;
    for (int i = 0; i < 40; ++i)
      hosts.insert(fmt::format("{}{:0{}}", std::array{"n", "r1-n", "10.0.0."}[random() % 3],
                               random() % 14 + (round % 2 ? 95 : 0), random() % 3 + 1));
    Strings again = expand_host_ranges(host_ranges({hosts.begin(), hosts.end()}));
    std::ranges::sort(again);
    REQUIRE(again == Strings(hosts.begin(), hosts.end()));
  }
}

TEST_CASE("a range of hosts is expanded, or refused if it is malformed or vast") {
  CHECK(expand_host_ranges("r[1-2]n[08:09].x,n[1-5/2]") ==
        Strings{"r1n08.x", "r1n09.x", "r2n08.x", "r2n09.x", "n1", "n3", "n5"});
  for (const char* bad : {"n[1-", "n1]", "n[]", "n[3-1]", "n[a-c]", "n[1-2/0]", "n[0-4000000000]",
                          "n[1-2000][1-2000]"})
    CHECK_THROWS_AS(expand_host_ranges(bad), UsageError);
}

}  // namespace gpuinfo::test
