#pragma once

#include "host/cuda_toolkit.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

/// The real NVRTC before a fake GPU. NVRTC knows no GPU of 7.7, and so makes PTX, which the fake
/// runs.
inline bool add_gpu_with_nvrtc(Machine& machine, const std::string& settings = "") {
  const Strings copies = find_nvrtc(ProcessEnvironment::own());
  if (copies.empty()) return false;
  machine.shell("ln -s " + shell_quote(copies.front()) + " lib/libnvrtc.so");
  machine.add_running_cuda(1, "attribute75=7 attribute76=7 cuda_version=99000 " + settings);
  return true;
}

}  // namespace gpuinfo::test
