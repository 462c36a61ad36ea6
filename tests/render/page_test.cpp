#include "render/page.hpp"

#include "support/catch.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {

TEST_CASE("wrapped text keeps a number with its unit") {
  CHECK(wrap_text("it has 23.5 GiB.", 12) == Strings{"it has", "23.5 GiB."});
  CHECK(wrap_text("it has 23 GPUs", 12) == Strings{"it has 23", "GPUs"});
  CHECK(wrap_text("23.5 GiB", 5) == Strings{"23.5", "GiB"});
}

TEST_CASE("a table fits its width and loses no character") {
  std::mt19937 random(4);
  for (int round = 0; round < 300; ++round) {
    const Row row = {"0", random_text(random, "xx 漢", 200), random_text(random, "x ", 90)};
    Page page({.width = 40 + random() % 80});
    page.table({{"#"}, {"Name", Column::Fit::wrap}, {"Ids", Column::Fit::left, true}}, {row});
    for (const std::string& line : split(page.text(), "\n"))
      REQUIRE(display_width(line) <= page.view().width);
    REQUIRE(std::ranges::count(page.text(), 'x') ==
            std::ranges::count(printable(row[1].text) + printable(row[2].text), 'x'));
  }
}

}  // namespace gpuinfo::test
