#pragma once

#include "inventory/kernel_drivers.hpp"
#include "inventory/probe_worker.hpp"
#include "inventory/usage_protocol.hpp"
#include "process/channel.hpp"

namespace gpuinfo {

void probe_job(const ProbeRequest& request, Channel& channel);
void device_files_job(const Strings& paths, Channel& channel);
void sysfs_job(const SysfsRequest& request, Channel& channel);
void usage_job(const UsageRequest& request, Channel& channel);

}  // namespace gpuinfo
