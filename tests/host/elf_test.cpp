#include "host/elf.hpp"

#include <random>

#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("an ELF file gives its dependencies, and a damaged one stays within its bytes") {
  const std::string sound = read_file(built("tests/fakes/needy_icd.so")).value();
  CHECK(std::ranges::count(parse_elf(sound)->needed, "libneeded.so") == 1);
  CHECK_FALSE(parse_elf("#!/bin/sh"));
  std::mt19937 random(8);
  for (int round = 0; round < 500; ++round) {
    std::string bytes = sound.substr(0, 64 + random() % sound.size());
    for (int i = 0; i < 8; ++i)
      bytes[4 + random() % std::min<size_t>(600, bytes.size() - 4)] = static_cast<char>(random());
    REQUIRE(parse_elf(bytes).has_value());
  }
}

}  // namespace gpuinfo::test
