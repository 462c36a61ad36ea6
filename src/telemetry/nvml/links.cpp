#include "telemetry/nvml/links.hpp"

#include <algorithm>
#include <cmath>

#include "base/pci_address.hpp"

namespace gpuinfo::nvml {
namespace {

/// The link count may exclude links that are off, so link numbers can be higher than the count.
unsigned links_to_ask(size_t count) { return count > 18 ? 36 : 18; }

std::optional<FabricInfo> fabric_info(Gpu& gpu) {
  for (const unsigned version : {version_of<FabricInfo>(3), kFabricV2Version}) {
    FabricInfo info{.version = version};
    if (gpu.call(gpu.driver.nvmlDeviceGetGpuFabricInfoV, &info)) return info;
    if (gpu.absence().is_fault()) return std::nullopt;
  }
  const auto first = gpu.get<FabricInfoV1>(gpu.driver.nvmlDeviceGetGpuFabricInfo);
  if (!first) return std::nullopt;
  return FabricInfo{.status = first->status, .state = first->state};
}

void add_fabric_health(const FabricInfo& info, Fabric& fabric) {
  // Each of these is two bits, in which 1 is true and 2 is false.
  const auto is_set = [&info](int shift) { return (info.health_mask >> shift & 3) == 1; };
  if (is_set(0)) fabric.limitations.emplace_back("the fabric's bandwidth is degraded");
  if (is_set(2)) fabric.limitations.emplace_back("the fabric's routes are being recovered");
  if (is_set(4)) fabric.faults.emplace_back("a route is unhealthy");
  if (is_set(6)) fabric.limitations.emplace_back("the GPU is recovering from an access timeout");
  constexpr std::array kMisconfigurations = {"the system GUID is wrong",
                                             "the chassis serial number is wrong",
                                             "the GPU is in no fabric partition",
                                             "the GPU has too few NVLinks",
                                             "the GPU's firmware is incompatible with the fabric",
                                             "the GPU's location is invalid",
                                             "the GPU is in an invalid state",
                                             "the configuration is incorrect"};
  if (const size_t misconfiguration = info.health_mask >> 8 & 15; misconfiguration > 1)
    fabric.misconfigurations.emplace_back(
        kMisconfigurations.at(std::min(misconfiguration - 2, kMisconfigurations.size() - 1)));
  if (info.health_summary == 2 && fabric.faults.empty() && fabric.misconfigurations.empty())
    fabric.faults.emplace_back("the driver reports the fabric as unhealthy");
  if (info.health_summary == 3 && fabric.limitations.empty())
    fabric.limitations.emplace_back("the fabric's capacity is limited");
}

/// Four bits of mantissa above eight of negative exponent. No error at all reads 15e-255.
double bit_error_ratio(double raw) {
  const auto bits = static_cast<uint64_t>(raw);
  const auto exponent = static_cast<int>(bits & 0xff);
  return exponent == 0xff ? 0 : static_cast<double>(bits >> 8 & 15) * std::pow(10.0, -exponent);
}

}  // namespace

Reading<Fabric> read_fabric(Gpu& gpu) {
  const auto info = fabric_info(gpu);
  if (!info) return gpu.absence();
  if (info->state == 0)
    return NoValue{Absence::unsupported, "the GPU is not on an NVSwitch fabric"};
  Fabric fabric{static_cast<Fabric::State>(std::min<int>(info->state, 3) - 1)};
  if (fabric.state != Fabric::State::completed) return fabric;
  // A single GPU that is passed through to a virtual machine completes with "not supported".
  if (info->status == kNotSupported)
    return NoValue{Absence::unsupported, "the GPU is not on an NVSwitch fabric"};
  if (info->status != 0)
    fabric.faults.push_back("the GPU's fabric registration ended with " +
                            describe_error(Api::nvml, info->status));
  add_fabric_health(*info, fabric);
  return fabric;
}

Reading<Nvlinks> read_nvlinks(Gpu& gpu) {
  const auto count = gpu.field(fields::NVLINK_LINK_COUNT);
  if (!count) return gpu.absence();
  if (*count == 0) return Nvlinks{};
  const unsigned asked = links_to_ask(static_cast<size_t>(*count));
  auto states = gpu.link_field(fields::NVLINK_GET_STATE, asked);
  if (gpu.status != 0 && gpu.absence().is_fault()) return gpu.absence();
  const bool by_field = gpu.status == 0;
  Nvlinks links;
  for (unsigned link = 0; link < asked; ++link) {
    if (!by_field) {
      states[link] = gpu.get(gpu.driver.nvmlDeviceGetNvLinkState, link);
      if (!states[link] && gpu.absence().is_fault()) return gpu.absence();
    }
    if (states[link] > 0) ++links.up;
    if (states[link] == 0) links.down.push_back(static_cast<int>(link));
  }
  if (links.up == 0 && links.down.empty()) return gpu.absence();
  links.to_switch = gpu.field(fields::NVSWITCH_CONNECTED_LINK_COUNT) > 0;
  return links;
}

void read_nvlink_ends(Gpu& gpu, Nvlinks& links) {
  const Driver& nv = gpu.driver;
  const unsigned asked = links_to_ask(links.up + links.down.size());
  auto megabytes = std::ranges::max(gpu.link_field(fields::NVLINK_GET_SPEED, asked));
  if (!(megabytes > 0)) megabytes = gpu.field(fields::NVLINK_SPEED_MBPS_COMMON);
  if (megabytes > 0) links.link_bytes_per_second = *megabytes * 1e6;
  for (unsigned link = 0; link < asked && !links.to_switch; ++link) {
    if (std::ranges::count(links.down, link) > 0) continue;
    links.to_switch = gpu.get(nv.nvmlDeviceGetNvLinkRemoteDeviceType, link) == kRemoteSwitch;
    const auto end = gpu.get<PciInfo>(nv.nvmlDeviceGetNvLinkRemotePciInfo_v2, link);
    if (end && !links.to_switch)
      links.peers.push_back(pci_address(end->domain, end->bus, end->device, 0));
  }
}

Reading<NvlinkErrors> read_nvlink_errors(Gpu& gpu, const Reading<Nvlinks>& links) {
  if (!links.value) return links.absence;
  if (links.value->up == 0) return NoValue{};
  const unsigned asked = links_to_ask(links.value->up + links.value->down.size());
  std::optional<NoValue> fault;
  const auto read = [&](const Field& field, unsigned scopes) {
    auto values = gpu.link_field(field, scopes);
    if (gpu.status != 0 && gpu.absence().is_fault()) fault = gpu.absence();
    return values;
  };
  const auto add = [&](std::optional<double>& total, const Field& field, unsigned scopes) {
    for (const auto& value : read(field, scopes)) {
      if (value) total = total.value_or(0) + *value;
    }
  };
  NvlinkErrors errors;
  add(errors.replays, fields::NVLINK_ERROR_DL_REPLAY, asked);
  if (errors.replays) {  // Hopper.
    add(errors.recoveries, fields::NVLINK_ERROR_DL_RECOVERY, asked);
    add(errors.crc_errors, fields::NVLINK_ERROR_DL_CRC, asked);
  } else {
    add(errors.failed_recoveries, fields::NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS, asked);
  }
  if (errors.failed_recoveries) {  // Blackwell.
    add(errors.recoveries, fields::NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS, asked);
    for (const auto& raw : read(fields::NVLINK_COUNT_EFFECTIVE_BER, asked)) {
      if (raw)
        errors.bit_error_ratio =
            std::max(errors.bit_error_ratio.value_or(0), bit_error_ratio(*raw));
    }
  } else if (!errors.replays) {  // Before Hopper, the driver adds the links up.
    add(errors.replays, fields::NVLINK_REPLAY_ERROR_COUNT_TOTAL, 1);
    add(errors.recoveries, fields::NVLINK_RECOVERY_ERROR_COUNT_TOTAL, 1);
    add(errors.crc_errors, fields::NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL, 1);
    add(errors.crc_errors, fields::NVLINK_CRC_DATA_ERROR_COUNT_TOTAL, 1);
  }
  if (fault) return *fault;
  if (errors.replays || errors.failed_recoveries || errors.recoveries || errors.crc_errors)
    return errors;
  return gpu.absence();
}

}  // namespace gpuinfo::nvml
