#pragma once

#include <span>
#include <string>
#include <vector>

namespace gpuinfo::test {

/// A .npy file of version 1. `descr` and `shape` are Python, such as "'<f4'" and "(2, 3)".
inline std::string npy_file(const std::string& descr, const std::string& shape,
                            const std::string& data, bool fortran = false) {
  const std::string header = "{'descr': " + descr +
                             ", 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header + data;
}

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Debian's Python, where its NumPy is.
constexpr const char* kNumpy =
    "/usr/bin/python3 -W ignore -c 'import numpy as np, sys; exec(sys.argv[1])' ";

}  // namespace gpuinfo::test
