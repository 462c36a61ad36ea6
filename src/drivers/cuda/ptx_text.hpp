// What gpuinfo reads from the text of a user's PTX.
#pragma once

#include "base/kernel_parameter.hpp"

namespace gpuinfo::cuda {

/// Parses a declaration such as ".param .u64 x". The kernel's body shows whether it is a pointer.
KernelParameter ptx_parameter(const std::string& declaration, std::string_view body);

/// The target, such as "sm_90a". Empty if the PTX has none.
std::string ptx_target_name(std::string_view ptx);

/// The initial bytes of a global array, if there is one of this name and of at most 256 MiB.
std::optional<std::string> ptx_array(std::string_view ptx, const std::string& name);

}  // namespace gpuinfo::cuda
