#include "host/smaps.hpp"

#include "host/input_file.hpp"
#include "support/catch.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {

TEST_CASE("smaps keeps names with spaces, and reads what is resident") {
  const AddressSpace space = parse_smaps(
      "00400000-00402000 rw-p 00000000 08:01 12    /opt/my app/lib x.so (deleted)\nRss:   4 "
      "kB\nLocked:  4 kB\nVmFlags: rd wr ac\n"
      "200000000-500000000 ---p 00000000 00:00 0 \nRss: 0 kB\nVmFlags: mr\n"
      "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0  [vsyscall]\n");
  REQUIRE(space.mappings.size() == 2);
  CHECK(space.mappings[0].name == "/opt/my app/lib x.so (deleted)");
  CHECK(space.mappings[0].resident_bytes == 4096);
  CHECK(space.mappings[0].committed);
  CHECK(space.mappings[1].reserved());
  CHECK(space.mappings[1].bytes() == 12ULL << 30);
}

TEST_CASE("damaged smaps never gives an impossible mapping") {
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string text = "1000-3000 rw-p 0 00:00 0 [heap]\nRss: 4 kB\n";
    text.replace(random() % text.size(), random() % 3, random_text(random, "09f- :\n", 20));
    for (const Mapping& mapping : parse_smaps(text).mappings)
      REQUIRE((mapping.end > mapping.start && mapping.resident_bytes <= mapping.bytes()));
  }
}

TEST_CASE("text reads the same in every encoding") {
  using namespace std::string_literals;
  for (const std::string& bytes : {"a\xF0\x9F\x98\x80\n"s,
                                   "\xEF\xBB\xBF"
                                   "a\xF0\x9F\x98\x80\r\n"s,
                                   "\xFF\xFE"
                                   "a\0\x3D\xD8\x00\xDE\r\0\n\0"s,
                                   "\xFE\xFF\0a\xD8\x3D\xDE\x00\0\n"s}) {
    CHECK(decode_text(bytes) == "a\U0001F600\n");
  }
}

}  // namespace gpuinfo::test
