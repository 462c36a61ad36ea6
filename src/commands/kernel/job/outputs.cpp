#include "commands/kernel/job/outputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cmath>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// Types other than numbers are shown and compared byte by byte.
DataType shown_type(const BoundArgument& argument) {
  const DataType& type = argument.parameter.type;
  return type.is_number() ? DataType{type.kind, type.bytes} : DataType{'u', 1};
}

class Difference {
 public:
  explicit Difference(const BoundArgument& argument)
      : argument_(argument), type_(shown_type(argument)) {}

  void add(uint64_t offset, std::span<const std::byte> ours, std::span<const std::byte> theirs) {
    if (std::memcmp(ours.data(), theirs.data(), ours.size()) == 0) return;
    for (uint64_t at = 0; at + type_.bytes <= ours.size(); at += type_.bytes) {
      if (std::memcmp(&ours[at], &theirs[at], type_.bytes) == 0) continue;
      const double own = number_at(type_, &ours[at]).value_or(0),
                   other = number_at(type_, &theirs[at]).value_or(0);
      if (std::isnan(own) && std::isnan(other)) continue;
      largest_ = std::isnan(own - other) ? INFINITY : std::max(largest_, std::abs(own - other));
      if (count_++ == 0)
        first_ =
            fmt::format("the first is at index {}: {} here, {} there", (offset + at) / type_.bytes,
                        spell_number(type_, &ours[at]), spell_number(type_, &theirs[at]));
    }
  }

  std::optional<std::string> describe() const {
    if (count_ == 0) return std::nullopt;
    const bool numbers = argument_.parameter.type.is_number();
    return fmt::format("{}: {} of {} {}{}; {}", argument_.parameter.name, count_,
                       argument_.bytes / type_.bytes, numbers ? "values" : "bytes",
                       numbers && largest_ > 0 ? fmt::format(", by at most {:.3g}", largest_) : "",
                       first_);
  }

 private:
  const BoundArgument& argument_;
  DataType type_;
  uint64_t count_ = 0;
  double largest_ = 0;
  std::string first_;
};

Strings first_values(const BoundArgument& argument, std::span<const std::byte> bytes) {
  const DataType type = shown_type(argument);
  Strings values;
  for (uint64_t at = 0; at + type.bytes <= bytes.size() && values.size() < 4; at += type.bytes)
    values.push_back(spell_number(type, &bytes[at]));
  return argument.parameter.type.is_number() ? values : Strings{};
}

}  // namespace

void examine_outputs(DeviceSession& session, const KernelOptions& options,
                     std::span<ArgumentBuffer> buffers, Result& result) {
  const std::string path = options.reference_file.value_or("");
  const bool comparing = options.reference_device.has_value();
  const Descriptor ours(comparing ? -1 : open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  const auto theirs = comparing ? BinaryFile::open(path) : std::nullopt;
  bool saved = static_cast<bool>(ours);
  uint64_t start = 0;
  double seconds = 0;
  Strings differences;
  for (ArgumentBuffer& buffer : buffers) {
    const BoundArgument& argument = buffer.argument();
    Json& entry = result.details["buffers"].emplace_back(Json{
        {"name", argument.parameter.name}, {"size_bytes", argument.bytes}, {"changed", false}});
    Difference difference(argument);
    seconds += buffer.visit([&](uint64_t offset, auto before, auto after) {
      if (offset == 0) entry["first_values"] = first_values(argument, after);
      if (std::memcmp(before.data(), after.data(), after.size()) != 0) entry["changed"] = true;
      saved = saved &&
              write_all(ours.get(), {reinterpret_cast<const char*>(after.data()), after.size()});
      const std::string other = theirs ? theirs->read({start + offset, after.size()}) : "";
      if (other.size() == after.size())
        difference.add(offset, after, std::as_bytes(std::span(other)));
    });
    start += argument.bytes;
    if (const auto text = difference.describe()) differences.push_back(*text);
  }
  result.metrics["download_seconds"] = seconds;
  if (saved) result.details["is_reference"] = true;
  if (!theirs || theirs->size() != start) return;
  result.details["compared_with"] = *options.reference_device;
  result.details["same_outputs"] = differences.empty();
  if (differences.empty()) return;
  session.add_finding({.id = FindingId::outputs_differ,
                       .summary = "The outputs differ from those of " + *options.reference_device,
                       .evidence = differences,
                       .fix = "Small differences come from rounding and fused multiply-adds. Large "
                              "ones point to a race, or to a read outside a buffer."});
}

}  // namespace gpuinfo
