#pragma once

#include "diagnosis/policy.hpp"

namespace gpuinfo {

constexpr int kSnapshotVersion = 4;

/// Everything that a verdict of `doctor` or `check` is based on, as --save-snapshot writes it.
struct Observation {
  Snapshot snapshot;
  TestResults tests;
  // What was asked for, since that decided what was tested.
  Level level = Level::passive;
  Selection selection;
};

/// The saved form, with `user_names` and the names of home folders taken out of every path, and
/// without the users of processes.
std::string write_observation(const Observation& observation, const Strings& user_names);

/// Throws UsageError with the cause alone, such as "it is truncated".
Observation parse_observation(const std::string& text);

/// Judges with the saved selection unless the policy has one of its own. The report is about the
/// machine and the time of the observation. Throws UsageError if the tests used another API.
Report judge_observation(const Observation& observation, Policy policy);

}  // namespace gpuinfo
