#pragma once

#include <random>
#include <string>

namespace gpuinfo::test {

/// Up to `longest` bytes, most from `alphabet` and a few from anywhere.
inline std::string random_text(std::mt19937& random, std::string_view alphabet, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& byte : text)
    byte = random() % 16 == 0 ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
  return text;
}

}  // namespace gpuinfo::test
