#include "base/units.hpp"

#include "base/errors.hpp"
#include "base/pci_address.hpp"
#include "support/catch.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {

TEST_CASE("sizes are binary in every spelling") {
  for (const char* text : {"2G", "2GiB", "2 gb", "2048m", "2147483648"})
    CHECK(parse_size(text).bytes == 2 * kGiB);
  CHECK(parse_size("1.5g").bytes == 1536 * kMiB);
  CHECK(parse_size("80%").resolve(1000) == 800);
  for (const char* text : {"", "0", "-1G", "1.2.3G", "2X", "101%", "G", "1e30", "99999999999T"})
    CHECK_THROWS_AS(parse_size(text), UsageError);
}

TEST_CASE("durations add up their parts") {
  CHECK(parse_duration("90") == 90);
  CHECK(parse_duration("250ms") == 0.25);
  CHECK(parse_duration("1h30m") == 5400);
  for (const char* text : {"", "0", "-5s", "5x", "1h30", "s", "nan"})
    CHECK_THROWS_AS(parse_duration(text), UsageError);
}

TEST_CASE("any text is a positive size and duration or a usage error") {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string text = random_text(random, "0123456789. kmgibsh%", 6);
    try {
      const bool positive =
          round % 2 ? parse_duration(text) > 0 : parse_size(text).resolve(kGiB) > 0;
      accepted += positive;
      REQUIRE(positive);
    } catch (const UsageError&) {
      continue;
    }
  }
  CHECK(accepted > 100);
}

TEST_CASE("a time may have an offset and a fraction of a second") {
  for (const char* text : {"2026-01-31T12:00:00Z", "2026-01-31T12:00:00+00:00",
                           "2026-01-31T12:00:00.250Z", "2026-01-31T06:30:00-05:30"})
    CHECK(format_utc(parse_utc(text).value_or(0)) == "2026-01-31 12:00:00 UTC");
  for (const char* text : {"", "yesterday", "2026-01-31T12:00:00", "2026-01-31T12:00:00Zx"})
    CHECK_FALSE(parse_utc(text));
}

TEST_CASE("PCI addresses compare as numbers") {
  for (const char* text : {"3B:00.0", "0000:3b:00.0", "00000000:3B:00.0"})
    CHECK(parse_pci_address(text) == "0000:3b:00.0");
  CHECK_FALSE(parse_pci_address("h100"));
}

TEST_CASE("sides are one to three numbers above zero") {
  CHECK(parse_sides("256") == std::vector<uint64_t>{256});
  CHECK(parse_sides("16 X 8×2") == std::vector<uint64_t>{16, 8, 2});
  CHECK(parse_sides("16,8") == std::vector<uint64_t>{16, 8});
  for (const char* bad : {"", "16x", "16xx16", "0x4", "1x1x1x1", "-1", "a"})
    CHECK(parse_sides(bad).empty());
}

}  // namespace gpuinfo::test
