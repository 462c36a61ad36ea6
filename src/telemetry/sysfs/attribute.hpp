// Reads a driver's sysfs files, and distinguishes an unsupported attribute from one that fails.
#pragma once

#include "snapshot/reading.hpp"

namespace gpuinfo::sysfs {

/// The bytes of a file under system_path().
Reading<std::string> read_attribute(const std::string& path);
Reading<double> read_number(const std::string& path, double scale = 1);

/// Keeps the first value or, if there is none, the most serious reason for that.
template <typename T>
void keep_first(Reading<T>& kept, const Reading<T>& next) {
  if (!kept.value && (next.value || next.absence.why > kept.absence.why)) kept = next;
}

}  // namespace gpuinfo::sysfs
