#pragma once

#include <array>

#include "snapshot/sensors.hpp"
#include "telemetry/nvml/api.hpp"

namespace gpuinfo::nvml {

/// Queries on one GPU or MIG instance. Each one reports its stage, and returns nothing if it fails.
class Gpu {
 public:
  Gpu(const Driver& functions, Handle handle, StageSink stage)
      : driver(functions), handle_(handle), stage_(std::move(stage)) {}

  template <typename Function, typename... Arguments>
  bool call(const Function& function, Arguments... arguments) {
    stage_(function.name);
    status = function(handle_, arguments...);
    latest_call_ = function.name;
    if (status == kGpuIsLost || status == kResetRequired) lost = function.failure(status);
    return status == 0;
  }

  /// For a function whose last argument receives the answer.
  template <typename T = unsigned, typename Function, typename... Arguments>
  std::optional<T> get(const Function& function, Arguments... arguments) {
    T value{};
    return call(function, arguments..., &value) ? std::optional(value) : std::nullopt;
  }

  template <typename Function>
  std::optional<std::string> text(const Function& function) {
    std::array<char, 128> bytes{};
    if (!call(function, bytes.data(), static_cast<unsigned>(bytes.size()))) return std::nullopt;
    return driver_text({bytes.data(), bytes.size()});
  }

  /// The `which`th of the N numbers that a function returns at once.
  template <size_t N, typename Function>
  std::optional<unsigned> one_of(const Function& function, size_t which) {
    std::array<unsigned, N> values{};
    const bool answered =
        std::apply([&](auto&... value) { return call(function, &value...); }, values);
    return answered ? std::optional(values.at(which)) : std::nullopt;
  }

  /// `used` excludes the memory that the driver reserves, if the driver reports that separately.
  std::optional<Memory> memory();
  std::optional<Counter> throttle_reasons();
  std::optional<unsigned> compute_processes();
  std::optional<double> field(const Field& which);
  /// A field of each of the first `links` NVLinks. `status` is 0 if any answered and none failed.
  std::vector<std::optional<double>> link_field(const Field& which, unsigned links);

  /// For a function that fills in a struct of version 1.
  template <typename Struct>
  std::optional<Struct> versioned(const Symbol<Api::nvml, int(Handle, Struct*)>& function) {
    Struct value{.version = version_of<Struct>(1)};
    return call(function, &value) ? std::optional(value) : std::nullopt;
  }

  /// The scaled result of the latest call, or the reason that it has none.
  template <typename T, typename Raw>
  Reading<T> reading(std::optional<Raw> raw, double scale = 1) const {
    if (!raw) return absence();
    // All bits set is NVML_VALUE_NOT_AVAILABLE. Converting it would give 0 on x86 and 2^64 - 1 on
    // Arm.
    const auto number = static_cast<double>(*raw);
    if (number >= static_cast<double>(kNotAvailable)) return NoValue{};
    return Reading<T>(static_cast<T>(number * scale));
  }
  /// Why the latest call gave nothing.
  NoValue absence() const { return CallFailure{Api::nvml, latest_call_, status}.absence(); }

  const Driver& driver;
  int status = 0;  ///< Of the latest call.
  std::optional<CallFailure> lost;

 private:
  Handle handle_;
  StageSink stage_;
  const char* latest_call_ = "";
};

template <typename Struct, typename Member>
std::optional<Member> member_of(const std::optional<Struct>& whole, Member Struct::*member) {
  return whole ? std::optional((*whole).*member) : std::nullopt;
}

}  // namespace gpuinfo::nvml
