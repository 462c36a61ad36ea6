#include "workloads/answers.hpp"

#include <bit>
#include <cmath>

#include "support/catch.hpp"
#include "workloads/float_format.hpp"
#include "workloads/input_coverage.hpp"

namespace gpuinfo::test {
namespace {

constexpr size_t kItemsOfUnit = 8;

/// For each class, these digests from each of `units` multiprocessors.
std::vector<ItemResult> results_of(uint32_t units, const std::vector<Exact>& classes) {
  std::vector<ItemResult> results;
  for (const Exact& digests : classes) {
    for (uint32_t item = 0; item < units * kItemsOfUnit; ++item)
      results.push_back({digests[item % digests.size()],
                         unit_stamp(item / kItemsOfUnit * kSchedulers + item % kSchedulers)});
  }
  return results;
}

WrongResult failure_of(const std::vector<ItemResult>& results,
                       const std::vector<Expectation>& classes) {
  try {
    check_results(results, classes, true);
  } catch (const WrongResult& wrong) {
    return wrong;
  }
  return {.errors = 0};
}

}  // namespace

TEST_CASE("any one wrong bit is found, and blamed on its class and its multiprocessor") {
  const Exact exact = {1, 2, 3}, voted = {7, 8, 9, 10}, one = {std::bit_cast<uint32_t>(1.0F)};
  const std::vector<Expectation> classes = {
      {"shift", exact}, {"sine", Voted{4}}, {"tanh", Bounded{{1.0F, 1.0F}}}};
  const std::vector<ItemResult> correct = results_of(5, {exact, voted, one});
  CHECK(check_results(correct, classes, true).size() == 5 * kSchedulers);
  for (size_t at = 0; at < correct.size(); ++at) {
    std::vector<ItemResult> results = correct;
    results[at].digest ^= 1U << at % 32;
    const size_t unit = at / kItemsOfUnit;
    CHECK(failure_of(results, classes).summary ==
          "1 wrong result of 120 in " + classes[unit / 5].instruction + ", from multiprocessor " +
              std::to_string(unit % 5));
    results = correct;
    results[at].stamp ^= 1U << at % 32;
    CHECK(failure_of(results, classes).errors == 1);
    CHECK_FALSE(contains(failure_of(results, classes).summary, "multiprocessor"));
  }
}

TEST_CASE("a vote needs work, and blames nobody alone without a majority") {
  const std::vector<Expectation> classes = {{"exp2", Voted{4}}};
  CHECK(failure_of(std::vector(16, ItemResult{~0U, ~0U}), classes)
            .summary.ends_with("the work did not run"));
  std::vector<ItemResult> results = results_of(2, {{1, 2, 3, 4}});
  // Only one of the four problems tells the two apart.
  for (size_t item = kItemsOfUnit; item < results.size(); item += 4) results[item].digest = 99;
  const WrongResult wrong = failure_of(results, classes);
  CHECK(wrong.summary.ends_with("in exp2"));
  CHECK(wrong.evidence.back() == "from multiprocessors 0, 1");
}

TEST_CASE("a NaN is within no bounds") {
  CHECK(failure_of(results_of(1, {{0x7fc00000}}), {{"log2", Bounded{{-1e9F, 1e9F}}}}).errors == 8);
}

TEST_CASE("wrong top bits do not cancel in a digest") {
  constexpr uint32_t kTop = 1U << 31;
  CHECK(absorb(absorb(5, 6 ^ kTop), 7 ^ kTop) != absorb(absorb(5, 6), 7));
}

TEST_CASE("inputs count as covered only without a gap") {
  constexpr uint64_t kQuarter = 1U << 30;
  InputCoverage coverage;
  coverage.prove(coverage.take(0xf0000001, kQuarter));
  coverage.take(0, kQuarter);
  for (int i = 0; i < 3; ++i) coverage.prove(coverage.take(0, kQuarter));
  CHECK(coverage.ratio() == 0.25);
  for (int i = 0; i < 5; ++i) coverage.prove(coverage.take(0, kQuarter - 7));
  CHECK(coverage.ratio() == 1);
}

TEST_CASE("small formats round as the host's own float does") {
  RandomWords random(1);
  for (int i = 0; i < 5000; ++i) {
    const auto value =
        std::bit_cast<double>(random_float(kFp64, random.between(-155, 130), random));
    REQUIRE(encode(kFp32, value) == std::bit_cast<uint32_t>(static_cast<float>(value)));
    std::array<float, 3> x{};
    for (float& one : x)
      one = std::bit_cast<float>(
          static_cast<uint32_t>(random_float(kFp32, random.between(-30, 30), random)));
    REQUIRE(encode(kFp32, fused(x[0], x[1], x[2])) ==
            std::bit_cast<uint32_t>(std::fma(x[0], x[1], x[2])));
  }
  for (const FloatFormat& format : {kE4m3, kE5m2, kFp16, kBf16}) {
    for (uint64_t bits = 0; bits <= format.largest; bits += format.bits() / 8 * 6 - 5)
      REQUIRE(encode(format, decode(format, bits)) == bits);
  }
  CHECK(decode(kE4m3, kE4m3.largest) == 448);
  CHECK(decode(kE5m2, encode(kE5m2, -1e9)) == -57344);
  CHECK(encode(kFp16, 65520) == 0x7c00);
  CHECK(encode(kFp16, 0x1p-25) == 0);
}

}  // namespace gpuinfo::test
