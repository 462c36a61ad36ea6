#pragma once

#include "diagnosis/checks.hpp"

namespace gpuinfo {

/// The check `peers` of a device, if it has another GPU to copy to.
std::optional<Check> peers_check(const Evidence& evidence, const PhysicalDevice& known,
                                 const Policy& policy);

}  // namespace gpuinfo
