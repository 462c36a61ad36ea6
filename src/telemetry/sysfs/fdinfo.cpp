#include "telemetry/sysfs/fdinfo.hpp"

#include "base/pci_address.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuinfo::sysfs {
namespace {

using Regions = std::map<std::string, uint64_t>;

std::optional<uint64_t> bytes_in_regions(const Regions& regions, const Strings& prefixes) {
  std::optional<uint64_t> sum;
  for (const auto& [name, bytes] : regions) {
    for (const std::string& prefix : prefixes) {
      if (name.starts_with(prefix)) sum = sum.value_or(0) + bytes;
    }
  }
  return sum;
}

}  // namespace

DrmClient parse_fdinfo(std::string_view text) {
  DrmClient client;
  Regions resident, requested;
  for (const std::string& line : split(text, "\n")) {
    const Strings words = split(line, " \t");
    if (words.size() < 2 || !words[0].ends_with(':')) continue;
    std::string key = words[0].substr(0, words[0].size() - 1);
    if (key == "drm-pdev") client.pci_address = parse_pci_address(words[1]);
    const auto count = parse_integer<uint64_t>(words[1]);
    if (!count) continue;
    const auto number = static_cast<double>(*count);
    const uint64_t bytes = *count * (words.back() == "KiB"   ? kKiB
                                     : words.back() == "MiB" ? kMiB
                                                             : 1);
    const auto take = [&key](std::string_view prefix) {
      return key.starts_with(prefix) && !key.erase(0, prefix.size()).empty();
    };
    if (key == "drm-client-id") {
      client.id = count;
    } else if (take("drm-engine-capacity-")) {
      client.engines[key].capacity = std::max(number, 1.0);
    } else if (take("drm-engine-") || take("drm-cycles-")) {
      client.engines[key].busy = number;
    } else if (take("drm-total-cycles-")) {
      client.engines[key].elapsed = number;
    } else if (take("drm-resident-") || take("drm-memory-")) {
      resident[key] = bytes;
    } else if (take("drm-total-")) {
      requested[key] = bytes;
    }
  }
  const Regions& regions = resident.empty() ? requested : resident;
  client.memory_bytes = bytes_in_regions(regions, {"vram", "local"});
  if (!client.memory_bytes) client.memory_bytes = bytes_in_regions(regions, {"system", "gtt"});
  return client;
}

}  // namespace gpuinfo::sysfs
