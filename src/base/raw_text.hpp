#pragma once

#include <vector>

#include "base/json.hpp"

namespace gpuinfo {

/// Text that must reach a worker byte for byte, as a path must. JSON's strings hold only UTF-8.
struct RawText {
  std::string bytes;

  friend void to_json(Json& json, const RawText& text) {
    json = std::vector<char>(text.bytes.begin(), text.bytes.end());
  }
  friend void from_json(const Json& json, RawText& text) {
    const auto letters = json.get<std::vector<char>>();
    text.bytes.assign(letters.begin(), letters.end());
  }
};

}  // namespace gpuinfo
