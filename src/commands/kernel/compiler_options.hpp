#pragma once

#include "base/text.hpp"

namespace gpuinfo {

/// One word for each option with its value, as NVRTC takes them: `-I "a b"` gives `-Ia b`.
Strings split_compiler_options(std::string_view text);

Strings include_folders_in(std::string_view text);

}  // namespace gpuinfo
