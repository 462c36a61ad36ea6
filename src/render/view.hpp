#pragma once

#include "base/named_enum.hpp"
#include "base/text.hpp"

namespace gpuinfo {

/// How the reader wants a report shown.
struct View {
  size_t width = 80, height = 24;
  bool color = false;
  bool verbose = false;
  bool quiet = false;
  bool header = true;
  bool platform_tree = false;
  bool identity = false;  ///< It is read later or elsewhere, so it says when and where it was made.
  bool document = false;  ///< HTML or Markdown, which have room for every detail and for charts.
  Strings fields;         ///< Of `list`; empty for the usual ones.
};

}  // namespace gpuinfo
