#pragma once

#include "base/units.hpp"

namespace gpuinfo {

/// Clock::now(), minus the time for which this process has been suspended since the first call. The
/// first call starts a thread to detect suspensions, because a frozen cgroup sends no signal.
Clock::time_point running_time();

}  // namespace gpuinfo
