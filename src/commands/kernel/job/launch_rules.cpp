#include "commands/kernel/job/launch_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gpuinfo {
namespace {

void check_axis(size_t axis, const Capabilities& device, const KernelOptions& options,
                Strings& broken) {
  const uint64_t local = options.local.empty() ? 1 : options.local[axis],
                 global = options.global.empty() ? local : options.global[axis];
  const char name = static_cast<char>('x' + axis);
  if (device.largest_group_sides.at(axis) > 0 && local > device.largest_group_sides.at(axis)) {
    broken.push_back(fmt::format(
        "the local size {} in {} is above the device's limit of {} (CL_DEVICE_MAX_WORK_ITEM_SIZES)",
        local, name, device.largest_group_sides.at(axis)));
  }
  const bool newer_language = contains(options.options.bytes, "-cl-std=CL2") ||
                              contains(options.options.bytes, "-cl-std=CL3");
  if (global % local != 0 && !(device.uneven_groups && newer_language &&
                               !contains(options.options.bytes, "-cl-uniform-work-group-size"))) {
    broken.push_back(fmt::format(
        "the global size {} in {} is not a multiple of the local size {}{}", global, name, local,
        device.uneven_groups ? "; this device allows that with -cl-std=CL2.0 or later" : ""));
  }
  if (device.address_bits == 32 && global > UINT32_MAX)
    broken.push_back(fmt::format(
        "the global size {} in {} does not fit the device's 32 address bits", global, name));
  if (device.most_groups.at(axis) > 0 && global / local > device.most_groups.at(axis)) {
    broken.push_back(fmt::format("{} groups in {} are above the device's limit of {}",
                                 global / local, name, device.most_groups.at(axis)));
  }
}

}  // namespace

Strings broken_limits(const KernelFacts& kernel, const Capabilities& device) {
  Strings broken;
  if (device.local_bytes > 0 && kernel.local_bytes > device.local_bytes) {
    broken.push_back(fmt::format(
        "it needs {} bytes of local memory, and the device has {} (CL_DEVICE_LOCAL_MEM_SIZE)",
        *kernel.local_bytes, device.local_bytes));
  }
  if (device.constant_arguments > 0 && kernel.constant_arguments > device.constant_arguments) {
    broken.push_back(fmt::format(
        "it has {} constant arguments, and the device allows {} (CL_DEVICE_MAX_CONSTANT_ARGS)",
        *kernel.constant_arguments, device.constant_arguments));
  }
  return broken;
}

Strings broken_launch_rules(const KernelFacts& kernel, const Capabilities& device,
                            const KernelOptions& options) {
  Strings broken;
  for (size_t axis = 0; axis < std::max(options.global.size(), options.local.size()); ++axis)
    check_axis(axis, device, options, broken);
  std::array<uint64_t, 3> local = {1, 1, 1};
  std::ranges::copy(options.local, local.begin());
  const double items =
      static_cast<double>(local[0]) * static_cast<double>(local[1]) * static_cast<double>(local[2]);
  if (items > device.largest_group) {
    broken.push_back(fmt::format(
        "a group of {:.0f} items is above the device's limit of {} (CL_DEVICE_MAX_WORK_GROUP_SIZE)",
        items, device.largest_group));
  } else if (kernel.largest_group && items > static_cast<double>(*kernel.largest_group)) {
    broken.push_back(
        fmt::format("a group of {:.0f} items is above the driver's limit of {} for this kernel "
                    "(CL_KERNEL_WORK_GROUP_SIZE)",
                    items, *kernel.largest_group));
  }
  if (kernel.required_group[0] > 0 && (options.local.empty() || local != kernel.required_group)) {
    broken.push_back(fmt::format("the kernel requires a local size of {} (reqd_work_group_size)",
                                 fmt::join(kernel.required_group, "x")));
  }
  if (options.shared_bytes > 0 &&
      options.shared_bytes + kernel.local_bytes.value_or(0) > device.dynamic_local_bytes) {
    broken.push_back(fmt::format("it needs {} bytes of shared memory, and a block may have {}",
                                 options.shared_bytes + kernel.local_bytes.value_or(0),
                                 device.dynamic_local_bytes));
  }
  return broken;
}

std::vector<uint64_t> usual_block(const KernelFacts& kernel, const std::vector<uint64_t>& global) {
  uint64_t room = std::min<uint64_t>(256, kernel.largest_group.value_or(1));
  std::vector<uint64_t> block;
  for (const uint64_t threads : global) {
    uint64_t side = std::clamp<uint64_t>(room, 1, block.size() == 2 ? 64 : 256);
    while (threads % side != 0) --side;
    block.push_back(side);
    room /= side;
  }
  return block;
}

}  // namespace gpuinfo
