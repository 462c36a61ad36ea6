#pragma once

#include "base/json.hpp"

namespace gpuinfo {

/// The type of an array's item, a kernel's argument or a struct's member.
struct DataType {
  /// NumPy's letter: f, i, u, b or c for a number, and V for anything else. P is a pointer.
  char kind = 'V';
  uint64_t bytes = 0;  ///< Of one lane. 0 if it is not known.
  unsigned lanes = 1;  ///< Of a vector.
  GPUINFO_JSON(DataType, kind, bytes, lanes)
  bool operator==(const DataType&) const = default;

  bool is_number() const { return kind != 'V' && kind != 'P'; }
  bool is_integer() const { return kind == 'i' || kind == 'u'; }
  /// NumPy's name for one lane, such as "float32".
  std::string name() const {
    const std::string bits = std::to_string(8 * bytes);
    switch (kind) {
      case 'f': return "float" + bits;
      case 'i': return "int" + bits;
      case 'u': return "uint" + bits;
      case 'c': return "complex" + bits;
      case 'b': return "bool";
      default: return "items of " + std::to_string(bytes) + " bytes";
    }
  }
};

}  // namespace gpuinfo
