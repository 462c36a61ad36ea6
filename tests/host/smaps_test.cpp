#include "host/smaps.hpp"

#include "base/text.hpp"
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

TEST_CASE("every form of pmap's output is read") {
  const std::string text = GENERATE(
      "7:   ./my app\n0000000000400000     8K rw--- my app\n0000000200000000 4096K -----   [ anon "
      "]\n total 4104K\n",
      "7:   ./app\nAddress Kbytes RSS Dirty Mode Mapping\n0000000000400000 8 4 0 rw--- my app\n"
      "0000000200000000 4096 0 0 -----   [ anon ]\n---------------- ---\ntotal kB 4104 4 0\n",
      "Address Kbytes Mode Offset Device Mapping\n0000000000400000 8 rw--- 0000000000000000 "
      "008:00001 my app\n"
      "0000000200000000 4096 ----- 0000000000000000 000:00000   [ anon ]\nmapped: 4104K "
      "writeable/private: 8K\n",
      "Address Perm Offset Device Inode Size Rss Locked VmFlags Mapping\n00400000 rw-p 0 08:01 12 "
      "8 4 0 rd wr ac my app\n"
      "200000000 ---p 0 00:00 0 4096 0 0 mr\n ==== ===\n 4104 4 0 KB\n");
  INFO(text);
  const AddressSpace space = parse_smaps(text);
  REQUIRE(space.mappings.size() == 2);
  CHECK(space.unreadable_lines == 0);
  CHECK((space.mappings[0].bytes() == 8192 && space.mappings[0].name.ends_with("app")));
  CHECK((space.mappings[1].reserved() && space.mappings[1].name.empty()));
  CHECK(space.has_resident == contains_any_case(text, "rss"));
  CHECK(space.mappings[0].resident_bytes == (space.has_resident ? 4096 : 0));
  CHECK(space.mappings[0].committed == space.has_flags);
  CHECK_FALSE(space.repeats_itself());
  CHECK(parse_smaps(text + text).repeats_itself());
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
