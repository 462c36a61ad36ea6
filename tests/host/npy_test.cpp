#include "host/npy.hpp"

#include "base/errors.hpp"
#include "support/arrays.hpp"
#include "support/catch.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {
namespace {

std::string npy_refusal(const std::string& bytes) {
  try {
    NpyFile::parse(BinaryFile(bytes));
    return "";
  } catch (const UsageError& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("a .npy header gives the type, order and shape") {
  const std::string plain = npy_file("'>i2'", "(2L, 3L)", std::string(12, 'x'), true);
  const NpyFile file = NpyFile::parse(BinaryFile(plain));
  CHECK(file.type.name() == "int16");
  CHECK((file.big_endian && file.fortran_order));
  CHECK(file.shape == std::vector<uint64_t>{2, 3});
  CHECK(file.data_offset == plain.size() - 12);

  const std::string header = file.header_in_c_order();
  CHECK(header.size() % 64 == 0);
  const std::string again = header + std::string(12, 'x');
  CHECK_FALSE(NpyFile::parse(BinaryFile(again)).fortran_order);

  const std::string records =
      npy_file("[('Lo\\'w', '<i4'), ('', '|V4'), ('p', [('x', '<f4', (2, 2))], (3,))]", "()",
               std::string(56, 0));
  CHECK(NpyFile::parse(BinaryFile(records)).type == DataType{'V', 56});
}

TEST_CASE("a .npy file that is not what it says is refused with the cause") {
  const std::string good = npy_file("'<f4'", "(2,)", "12345678");
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {good.substr(0, 4), "truncated within its header"},
      {good.substr(0, 30), "truncated within its header"},
      {good.substr(0, good.size() - 1), "claims 8 bytes of data, and it holds 7"},
      {good + good, "several arrays"},
      {npy_file("'<f4'", "(4294967296, 4294967296)", ""), "more data than any file holds"},
      {npy_file("'<f4'", "(-2,)", "12345678"), "damaged"},
      {npy_file("'|u1'", "(1 0,)", "1234567890"), "damaged"},
      {npy_file("'<f4'", "(2,]", "12345678"), "damaged"},
      {npy_file("[('a', '<f4'])", "(2,)", "12345678"), "damaged"},
      {good.substr(0, 7) + '\1' + good.substr(8), "format version is 1.1"},
      {npy_file("'|O'", "(1,)", "x"), "pickled"},
      {npy_file(std::string(5000, '['), "(1,)", "x"), "damaged"},
      {"PK\3\4 and so on", "savez"},
      {"1.0,2.0\n3.0,4.0\n", "not a .npy file"}};
  for (const auto& [bytes, cause] : cases) {
    INFO(cause << ": " << npy_refusal(bytes));
    CHECK(contains(npy_refusal(bytes), cause));
  }
}

TEST_CASE("a damaged .npy header never claims other data than the file holds") {
  std::mt19937 random(19);
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = npy_file("'<f4'", "(2, 3)", std::string(24, 'x'));
    bytes.replace(random() % bytes.size(), 1, random_text(random, "0139(),'[]<>fT:{}\\", 2));
    if (!npy_refusal(bytes).empty()) continue;
    const NpyFile file = NpyFile::parse(BinaryFile(bytes));
    REQUIRE(file.data_offset + file.data_bytes == bytes.size());
  }
}

}  // namespace gpuinfo::test
