#pragma once

#include "base/data_type.hpp"

namespace gpuinfo {

struct KernelParameter {
  enum class Passing { value, buffer, local_memory, unsupported };

  std::string name;
  std::string declaration;  ///< As people read it: "global float* x".
  Passing passing = Passing::value;
  /// Of the value or of what it points to: the type as OpenCL spells it, and as it was measured.
  std::string type_name;
  DataType type;
  uint64_t item_bytes = 0;  ///< 0 if that is not known.
  /// PTX gave only its width, so the way that a value is written says what it is.
  bool untyped = false;
};

/// PoCL renames every word that is also a built-in function, such as `step`, with a macro.
inline std::string without_pocl_prefix(const std::string& word) {
  return word.starts_with("_cl_") ? word.substr(4) : word;
}

}  // namespace gpuinfo
