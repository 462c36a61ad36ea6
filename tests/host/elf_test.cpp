#include "host/elf.hpp"

#include <random>

#include "host/files.hpp"
#include "host/library_search.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("an ELF file gives its dependencies, and a damaged one stays within its bytes") {
  const std::string healthy = read_file(built("tests/fakes/needy_icd.so")).value();
  CHECK(std::ranges::count(parse_elf(BinaryFile(healthy))->facts.needed, "libneeded.so") == 1);
  CHECK_FALSE(parse_elf(BinaryFile("#!/bin/sh")));
  std::mt19937 random(8);
  for (int round = 0; round < 500; ++round) {
    std::string bytes = healthy.substr(0, 64 + random() % healthy.size());
    for (int i = 0; i < 8; ++i)
      bytes[4 + random() % std::min<size_t>(600, bytes.size() - 4)] = static_cast<char>(random());
    REQUIRE(parse_elf(BinaryFile(bytes)).has_value());
  }
}

TEST_CASE("an ELF file gives the symbols that it defines and needs, with their versions") {
  const auto symbols_of = [](const std::string& path) {
    return ElfSymbols::read(BinaryFile::open(path).value(), read_elf(path).value()).value();
  };
  const ElfSymbols fake = symbols_of(built("tests/fakes/fake_cuda.so"));
  CHECK(fake.defines({"cuInit"}));
  CHECK_FALSE(fake.defines({"cuLaunchKernel"}));
  const ElfSymbols libc = symbols_of(LibrarySearch({}).candidates("libc.so.6", {}).at(0).path);
  int from_libc = 0;
  for (ElfSymbols::Import wanted : fake.imports) {
    if (wanted.version.file != "libc.so.6") continue;
    ++from_libc;
    CHECK((libc.defines(wanted) && libc.offers_version(wanted.version.name)));
    wanted.version.name = "GLIBC_9.9";
    CHECK_FALSE((libc.defines(wanted) || libc.offers_version(wanted.version.name)));
  }
  CHECK(from_libc > 0);
}

}  // namespace gpuinfo::test
