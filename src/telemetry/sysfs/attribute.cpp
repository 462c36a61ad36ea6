#include "telemetry/sysfs/attribute.hpp"

#include <cstring>

#include "host/files.hpp"

namespace gpuinfo::sysfs {

Reading<std::string> read_attribute(const std::string& path) {
  if (const auto bytes = read_file(system_path(path), kMiB)) return *bytes;
  // Drivers use many different error codes for a sensor that the chip lacks.
  const int error = errno;
  const Absence why = error == EIO                           ? Absence::failed
                      : error == ETIME || error == ETIMEDOUT ? Absence::timed_out
                      : error == EACCES || error == EPERM    ? Absence::not_permitted
                                                             : Absence::unsupported;
  return NoValue{why, why == Absence::unsupported ? "" : path + ": " + std::strerror(error)};
}

Reading<double> read_number(const std::string& path, double scale) {
  const Reading<std::string> text = read_attribute(path);
  if (!text.value) return text.absence;
  const auto number = parse_integer<int64_t>(trim(*text.value));
  return number ? Reading(static_cast<double>(*number) * scale) : Reading<double>();
}

}  // namespace gpuinfo::sysfs
