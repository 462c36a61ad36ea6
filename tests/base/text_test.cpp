#include "base/text.hpp"

#include "support/machine.hpp"
#include "support/random_text.hpp"
#include "support/schema.hpp"

namespace gpuinfo::test {

TEST_CASE("any bytes become valid UTF-8 without control characters") {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    const std::string text =
        printable(random_text(random, "a\x1b\n\xc2\x9b\xe2\x82\xac\xf0\xed\xa0", 12));
    REQUIRE_NOTHROW(Json(text).dump());
    REQUIRE(
        std::ranges::none_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; }));
    REQUIRE_FALSE(contains(text, "\xc2\x9b"));
  }
}

TEST_CASE("a byte that is not UTF-8 costs no character beside it") {
  CHECK(printable("a\xe2z\xff\u20ac\xf0\x9f") == "a\ufffdz\ufffd\u20ac\ufffd\ufffd");
  CHECK(valid_utf8("a\xe2z\u20ac\xed\xa0\x80") == "a\ufffdz\u20ac\ufffd");
  std::string text;
  for (const char32_t code : {0x1f600U, 0xd800U, 0x110000U}) append_code_point(text, code);
  CHECK(text == "\U0001f600\ufffd\ufffd");
}

TEST_CASE("wide text is decoded whole or not at all") {
  using namespace std::string_view_literals;
  CHECK(utf8_from_wide("a\0\0\0\0\xf6\x01\0"sv, 4, false) == "a\U0001f600");
  CHECK(utf8_from_wide("\0a\xd8\x3d\xde\0"sv, 2, true) == "a\U0001f600");
  CHECK_FALSE(utf8_from_wide("\0a\xd8\x3d\0z"sv, 2, true));
}

TEST_CASE("a character takes no, one or two cells") {
  for (const char32_t code : {U'\u0301', U'\u05b4', U'\u200b', U'\ufe0f'})
    CHECK(code_point_width(code) == 0);
  for (const char32_t code : {U'a', U'é', U'→', U'…', U'°', U'\ufffd'})
    CHECK(code_point_width(code) == 1);
  for (const char32_t code : {U'漢', U'한', U'\u2705', U'\U0001f600'})
    CHECK(code_point_width(code) == 2);
}

TEST_CASE("a quoted word reaches the shell unchanged") {
  const std::string text =
      GENERATE("plain", "two words", "it's $(false) `x` \"q\" \\ *", "line\nbreak\r", "");
  CHECK(Machine().shell("printf %s " + shell_quote(text)).out == text);
}

TEST_CASE("a fault outranks untested, which outranks a warning") {
  Report report{.findings = {{.id = FindingId::xid_error, .severity = Severity::info}}};
  CHECK(report.verdict() == Verdict::pass);
  report.findings.front().severity = Severity::warning;
  CHECK(report.verdict() == Verdict::warn);
  report.untested_reason = "interrupted";
  CHECK(report.verdict() == Verdict::untested);
  report.results.push_back({.status = Status::fail});
  CHECK(report.verdict() == Verdict::fail);
}

TEST_CASE("the schema rejects a report that lacks a field") {
  Json report = Report{.command = "list", .started_at = "2026-01-31T09:30:00Z"};
  CHECK(schema_violations(dump(report)).empty());
  report.erase("findings");
  CHECK_FALSE(schema_violations(dump(report)).empty());
}

}  // namespace gpuinfo::test
