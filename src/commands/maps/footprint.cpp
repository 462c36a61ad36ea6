#include "commands/maps/footprint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/files.hpp"
#include "host/process_usage.hpp"

namespace gpuinfo {
namespace {

enum class MappingKind { reservation, device_file, driver_library, heap, stack, other_file };
GPUINFO_ENUM_NAMES(MappingKind, "reservations", "device files", "driver libraries",
                   "heap and arenas", "stacks", "other files")

bool is_driver_library(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  constexpr std::array kMarks = {"libcuda", "libnvidia", "OpenCL",  "opencl",   "pocl",
                                 "libamd",  "libhsa",    "libigd",  "libigc",   "libze_",
                                 "libdrm",  "libnvrm",   "libLLVM", "libclang", "oclgrind"};
  return contains(file, ".so") &&
         std::ranges::any_of(kMarks, [file](const char* mark) { return contains(file, mark); });
}

MappingKind kind_of(const Mapping& mapping, const Mapping* before) {
  const std::string& name = mapping.name;
  if (mapping.reserved()) return MappingKind::reservation;
  if (name.starts_with("[stack")) return MappingKind::stack;
  if (name.empty() || name == "[heap]" || name.starts_with("[anon") ||
      name.starts_with("/dev/zero")) {
    // A thread's stack has no name, but it has a guard page of up to 64 KiB right below it.
    const bool guarded = before && before->reserved() && before->name.empty() &&
                         before->end == mapping.start && before->bytes() <= 64 * kKiB;
    return guarded ? MappingKind::stack : MappingKind::heap;
  }
  if (name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) return MappingKind::device_file;
  return is_driver_library(name) ? MappingKind::driver_library : MappingKind::other_file;
}

struct Totals {
  uint64_t mappings = 0, virtual_bytes = 0, reserved_bytes = 0, resident_bytes = 0,
           locked_bytes = 0, committed_bytes = 0;

  void add(const Mapping& mapping) {
    ++mappings;
    virtual_bytes += mapping.bytes();
    reserved_bytes += mapping.reserved() ? mapping.bytes() : 0;
    resident_bytes += mapping.resident_bytes;
    locked_bytes += mapping.locked_bytes;
    committed_bytes += mapping.committed ? mapping.bytes() : 0;
  }
};

std::string size_text(uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

}  // namespace

void record_footprint(const AddressSpace& space, Result& result) {
  const auto if_known = [&space](uint64_t bytes) {
    return space.has_resident ? Json(bytes) : Json();
  };
  const auto if_flagged = [&space](uint64_t bytes) {
    return space.has_flags ? Json(bytes) : Json();
  };
  Totals all;
  std::map<MappingKind, Totals> kinds;
  std::vector<std::pair<const Mapping*, MappingKind>> largest;
  const Mapping* before = nullptr;
  for (const Mapping& mapping : space.mappings) {
    largest.emplace_back(&mapping, kind_of(mapping, std::exchange(before, &mapping)));
    all.add(mapping);
    kinds[largest.back().second].add(mapping);
  }
  result.metrics.update({{"virtual_bytes", all.virtual_bytes},
                         {"reserved_bytes", all.reserved_bytes},
                         {"resident_bytes", if_known(all.resident_bytes)},
                         {"locked_bytes", if_flagged(all.locked_bytes)},
                         {"committed_bytes", if_flagged(all.committed_bytes)},
                         {"mappings", all.mappings}});
  for (const auto& [kind, totals] : kinds) {
    result.details["kinds"].push_back({{"kind", kind},
                                       {"mappings", totals.mappings},
                                       {"virtual_bytes", totals.virtual_bytes},
                                       {"resident_bytes", if_known(totals.resident_bytes)}});
  }
  const auto end = largest.begin() + std::min<ptrdiff_t>(10, std::ssize(largest));
  std::partial_sort(largest.begin(), end, largest.end(), [](const auto& a, const auto& b) {
    return a.first->bytes() > b.first->bytes();
  });
  largest.erase(end, largest.end());
  for (const auto& [mapping, kind] : largest) {
    result.details["largest"].push_back({{"kind", kind},
                                         {"name", mapping->name},
                                         {"permissions", mapping->permissions},
                                         {"virtual_bytes", mapping->bytes()},
                                         {"resident_bytes", if_known(mapping->resident_bytes)}});
  }
}

void record_usage(const std::string& pid, Result& result) {
  const ProcessUsage usage = read_process_usage(pid);
  const auto if_read = [](uint64_t count) { return count > 0 ? Json(count) : Json(); };
  result.metrics.update(
      {{"threads", if_read(usage.threads)}, {"descriptors", if_read(usage.descriptors)}});
}

std::string explain_footprint(const Result& result, const std::string& subject) {
  const auto size = [&result](const char* name) {
    return format_bytes(result.metric(name).value_or(0));
  };
  return fmt::format(
      "{} has {} of address space{}. {}", subject, size("virtual_bytes"),
      result.metric("reserved_bytes") > 0
          ? ", of which " + size("reserved_bytes") + " is only reserved, and costs no memory"
          : "",
      result.metric("resident_bytes")
          ? size("resident_bytes") + " is real, resident memory."
          : "To see how much of the rest is real memory, use smaps or pmap -x.");
}

Finding fork_failure(const std::string& summary, const Strings& evidence) {
  return {FindingId::fork_failed,
          Severity::warning,
          std::nullopt,
          summary,
          evidence,
          "Start programs with posix_spawn, which copies nothing, or let the kernel "
          "overcommit:\nsudo sysctl vm.overcommit_memory=1"};
}

ForkOutlook fork_outlook(const AddressSpace& space, const MemoryLimits& limits) {
  uint64_t committed = 0, largest = 0;
  for (const Mapping& mapping : space.mappings) {
    if (!mapping.committed) continue;
    committed += mapping.bytes();
    largest = std::max(largest, mapping.bytes());
  }
  if (limits.overcommit_mode == 1)
    return {true, "the kernel always overcommits (vm.overcommit_memory=1)"};
  if (limits.overcommit_mode == 2) {
    const uint64_t room =
        limits.commit_limit_bytes - std::min(limits.committed_bytes, limits.commit_limit_bytes);
    return {
        committed <= room,
        fmt::format(
            "a copy needs {} committed, and strict overcommit (vm.overcommit_memory=2) leaves {}",
            size_text(committed), size_text(room))};
  }
  return {largest <= limits.memory_and_swap_bytes || limits.memory_and_swap_bytes == 0,
          fmt::format("its largest writable mapping is {}, and the kernel (vm.overcommit_memory=0) "
                      "only refuses a mapping larger than memory and swap together ({})",
                      size_text(largest), size_text(limits.memory_and_swap_bytes))};
}

}  // namespace gpuinfo
