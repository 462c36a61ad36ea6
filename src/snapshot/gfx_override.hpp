// The values of HSA_OVERRIDE_GFX_VERSION, which makes ROCm treat a GPU as another model.
#pragma once

#include <string>

namespace gpuinfo {

/// "gfx1030" for "10.3.0". Empty if the text is not such a version.
std::string overridden_gfx_target(const std::string& version);

/// "10.3.0" for "gfx1030".
std::string gfx_override_for(const std::string& target);

/// Whether code for the target `built` usually runs on a `gpu` that is overridden to that target.
bool runs_with_gfx_override(const std::string& built, const std::string& gpu);

}  // namespace gpuinfo
