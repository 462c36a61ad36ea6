#pragma once

#include <map>
#include <optional>
#include <string>

#include "report/report.hpp"

namespace gpuinfo {

/// How a worker ended.
struct WorkerOutcome {
  /// `obstructed` is not the driver's fault: a resource limit or a signal from outside
  /// ended the worker, or it could not start. `cause` then gives the full reason why the run is
  /// untested.
  enum class Kind { finished, crashed, hung, stopped, obstructed };

  Kind kind = Kind::stopped;
  std::string cause;  ///< "was killed by SIGSEGV", "gave no answer for 30 s".
  /// The slots that crashed or hung, each with the stage that it was in.
  std::map<int, std::string> blamed;
  std::string output;            ///< The end of what the driver printed.
  std::optional<int> stuck_pid;  ///< Set if even SIGKILL did not end it.
  /// The slots of `blamed` that had hung when another one crashed.
  std::vector<int> hung_before_crash;
  GPUINFO_JSON(WorkerOutcome, kind, cause, blamed, output, stuck_pid, hung_before_crash)
  /// The process, if it had not ended when the wait for it did, and is not known to be stuck.
  std::optional<int> abandoned_pid;

  bool finished() const { return kind == Kind::finished; }
  bool obstructed() const { return kind == Kind::obstructed; }
  bool failed() const { return kind == Kind::crashed || kind == Kind::hung; }
};

GPUINFO_ENUM_NAMES(WorkerOutcome::Kind, "finished", "crashed", "hung", "stopped", "obstructed")

/// The `driver-crashed` or `driver-hung` finding for a worker that failed while using `driver`.
Finding driver_death(const WorkerOutcome& outcome, const std::string& driver,
                     std::optional<int> slot = {});

}  // namespace gpuinfo
