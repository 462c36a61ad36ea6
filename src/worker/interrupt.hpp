#pragma once

namespace gpuinfo {

/// Turns SIGINT, SIGTERM and SIGHUP into a flag, and a closed pipe into an error code.
void catch_interrupts();

/// The signal that asked gpuinfo to stop, or 0.
int interrupting_signal();

}  // namespace gpuinfo
