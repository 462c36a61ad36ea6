#pragma once

#include "process/supervisor.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

/// The values of the options that all commands share.
struct RunOptions {
  Selection selection;
  Supervision supervision;
};

}  // namespace gpuinfo
