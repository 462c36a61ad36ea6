// Tells the supervisor about a crash of this worker: which thread crashed, and whether the driver
// is at fault.
#pragma once

namespace gpuinfo {

/// Reports fatal signals, calls of exit() and uncaught exceptions from now on. The origin of an
/// exception is read from the stack, so no caller may catch and rethrow it.
void watch_for_crashes();

/// Exits normally, through the drivers' exit handlers, without reporting a crash.
[[noreturn]] void exit_through_handlers();

/// Attributes any crash of the calling thread to this slot.
void blame_crashes_on(int slot);

/// Reinstalls the SIGABRT handler, which a driver may have replaced. LLVM's handler passes the
/// other signals on, but not this one.
void reclaim_abort_handler();

/// Never returns if another thread has crashed, so that the worker cannot claim to have finished.
void yield_to_crash();

}  // namespace gpuinfo
