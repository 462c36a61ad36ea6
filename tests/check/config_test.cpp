#include <random>

#include "base/errors.hpp"
#include "commands/check/config_syntax.hpp"
#include "support/machine.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {
namespace {

/// "key=one|two key=three".
std::string config_in_brief(const std::string& text) {
  Strings parts;
  for (const ConfigEntry& entry : parse_config(text))
    parts.push_back(entry.key + "=" + join(entry.values, "|"));
  return join(parts, " ");
}

}  // namespace

TEST_CASE("valid TOML is read as TOML") {
  for (const auto& [text, read] : std::map<std::string, std::string>{
           {R"(name = """H100""")", "name=H100"},
           {"name = '''\nH100'''", "name=H100"},
           {R"(name = "A#1, \"x\" \u00e9" # comment)", "name=A#1, \"x\" é"},
           {"size = 8_000_000_000\nmask = 0x10\nbig = 8e9",
            "size=8000000000 mask=16 big=8000000000"},
           {"'é' = [12.10, 550.50]\nb = 1_0.0 # ten", "é=12.10|550.50 b=10.0"},
           {"name = \"\"\"é\\\n  é\"\"\"", "name=éé"},
           {"[ check ]\n\"z\" = true\na = []", "check.z=true check.a="},
           {"check = { a = 1.50, b = 2 }", "check.a=1.50 check.b=2"},
           {"check.ignore = [\n  'a]', # one\n  \"b\",\n]", "check.ignore=a]|b"}})
    CHECK(config_in_brief(text) == read);
}

TEST_CASE("the looser config files of release 0.1 are still read") {
  for (const auto& [text, read] : std::map<std::string, std::string>{
           {"level = passive\nsize = 80GB # box\ndriver = 550.54.15\ntolerance = 10%",
            "level=passive size=80GB driver=550.54.15 tolerance=10%"},
           {"; it's a comment\nstrict\ncount = 08", "strict=true count=08"},
           {"ignore = a, b\nignore = \"c\"\nignore = 'd'", "ignore=a|b ignore=c ignore=d"},
           {"min = [\n  a.b=1G, # one\n  'c.d=2',\n]\nx = 1", "min=a.b=1G|c.d=2 x=1"},
           {"[check]\na = x\n[check]\nb = y", "check.a=x check.b=y"},
           {"level = quick\nname = \"\"\"A#1\"\"\"", "level=quick name=A#1"},
           {"# caf\xe9\npath = \"C:\\x\"", "path=C:\\x"}})
    CHECK(config_in_brief(text) == read);
}

TEST_CASE("a broken config file is refused with its line") {
  const Machine machine;
  for (const char* line :
       {"expect-name = \"H100", "ignore = [\"a\",", "[check", "[[[",
        "level =", "ignore = [[\"a\"]]", "level: quick", "a.b.level = 1", "strict = false"}) {
    machine.write("c.toml", std::string("strict = true\n") + line + "\n");
    const Run run = machine.gpuinfo("check --config c.toml");
    INFO(line);
    CHECK(run.code == 2);
    CHECK(contains(words_of(run), "in 'c.toml': line 2: "));
  }
  CHECK_THROWS_AS(parse_config(replace_all(std::string(300000, 'a'), "a", "a.") + "a = 1"),
                  UsageError);
}

TEST_CASE("any text is a config file or a usage error") {
  std::mt19937 random(20);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    try {
      parse_config(random_text(random, "ab1 =[]{}\"'\\.,#;:-_\n\xc3\xa9", 14));
    } catch (const UsageError&) {
      ++refused;
    }
  }
  CHECK((refused > 300 && refused < 2900));
}

}  // namespace gpuinfo::test
