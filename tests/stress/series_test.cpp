#include <random>

#include "report/stress_series.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("the series of a day is bounded, and keeps a peak and a dip where they were") {
  std::mt19937 random(24);
  constexpr int kReadings = 86'400;
  const auto odd = static_cast<int>(random() % kReadings);
  StressSeries series;
  for (int second = 0; second < kReadings; ++second) {
    series.enter_phase(second, second % 2 == 0 ? "stress.fp32" : "stress.memory");
    series.add(second, second == odd ? 97 : 60 + random() % 5, std::nullopt,
               second == odd ? 3e8 : 1.9e9);
  }
  const auto at = static_cast<size_t>(odd / series.interval_seconds);
  CHECK(series.temperature_celsius.max.at(at) == 97.0);
  CHECK(std::ranges::count(series.temperature_celsius.max, 97.0) == 1);
  CHECK(series.clock_hertz.min.at(at) == 3e8);
  CHECK(series.clock_hertz.max.at(at) == 1.9e9);
  CHECK(series.temperature_celsius.max.size() > StressSeries::kMostIntervals / 2);
  CHECK(series.power_watts.max.empty());
  CHECK(series.phases.size() == 2);
  CHECK(dump(series).size() < 8000);
}

TEST_CASE("stress and a standard check save each GPU's series once, and a quick check none") {
  Machine machine;
  machine.add_running_cuda(1, "memory=4194304 temperature=55 clock=1500 power_limit=300000");
  const std::string command = GENERATE("stress --phase fp32,memory --duration 2s",
                                       "check --level standard --duration 2s", "check");
  INFO(command);
  const Run run = machine.gpuinfo(command + " --json -o r.html");
  std::vector<StressSeries> all;
  for (const Result& one : run.report().results) {
    if (one.details.contains("series")) all.push_back(one.details["series"]);
  }
  REQUIRE(all.size() == (command == "check" ? 0 : 1));
  CHECK(contains(machine.read("r.html"), "<polyline") == !all.empty());
  for (const StressSeries& series : all) {
    CHECK(series.phases.at(0).key == "stress.fp32");
    CHECK(series.phases.at(1).start_seconds > 0);
    CHECK(series.temperature_celsius.max.back() == 55.0);
    CHECK(series.power_watts.min.back() == 70.0);
    CHECK(series.power_watts.limit == 300.0);
    CHECK(series.clock_hertz.min.back() == 1.5e9);
  }
}

}  // namespace gpuinfo::test
