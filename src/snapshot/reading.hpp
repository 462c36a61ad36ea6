#pragma once

#include "base/named_enum.hpp"

namespace gpuinfo {

/// Why a reading has no value. Only the first two are harmless.
enum class Absence { unsupported, not_permitted, failed, timed_out };
GPUINFO_ENUM_NAMES(Absence, "unsupported", "not-permitted", "failed", "timed-out")

struct NoValue {
  Absence why = Absence::unsupported;
  std::string detail;  ///< "nvmlDeviceGetTotalEccErrors returned NVML_ERROR_UNKNOWN (999)".
  GPUINFO_JSON(NoValue, why, detail)

  bool is_fault() const { return why >= Absence::failed; }
};

/// A value that was read from the machine, or the reason that there is none.
template <typename T>
struct Reading {
  Reading() = default;
  Reading(T read) : value(std::move(read)) {}
  Reading(NoValue reason) : absence(std::move(reason)) {}

  bool is_fault() const { return !value && absence.is_fault(); }

  std::optional<T> value;
  NoValue absence;  ///< Means nothing where there is a value.

  friend void to_json(Json& json, const Reading& reading) {
    if (reading.value) {
      write_value(add_member(json, "value"), *reading.value);
    } else {
      write_value(json, reading.absence);
    }
  }
  friend void from_json(const Json& json, Reading& reading) {
    reading = {};
    if (const Json* found = find_member(json, "value")) {
      read_value(*found, reading.value.emplace());
    } else {
      read_value(json, reading.absence);
    }
  }
};

}  // namespace gpuinfo
