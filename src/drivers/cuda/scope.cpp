#include "drivers/cuda/scope.hpp"

#include <array>

namespace gpuinfo::cuda {

Module load_module(const Scope& scope, const std::string& ptx, std::string& log) {
  constexpr size_t kLogBytes = 65536;
  std::string remarks(kLogBytes, '\0'), errors(kLogBytes, '\0');
  std::array<int, 4> options = {kJitInfoLog, kJitInfoLogSize, kJitErrorLog, kJitErrorLogSize};
  std::array<void*, 4> values = {remarks.data(), reinterpret_cast<void*>(kLogBytes), errors.data(),
                                 reinterpret_cast<void*>(kLogBytes)};
  Module module = nullptr;
  const int status = scope->cuModuleLoadDataEx(&module, ptx.c_str(), options.size(), options.data(),
                                               values.data());
  log = trim(driver_text(errors) + "\n" + driver_text(remarks));
  if (status != 0) throw DriverError({Api::cuda, scope->cuModuleLoadDataEx.name, status, log});
  return module;
}

int start_device(const Driver& driver, int ordinal, const StageSink& stage) {
  stage("cuInit");
  driver.cuInit.must(0);
  int device = 0;
  driver.cuDeviceGet.must(&device, ordinal);
  return device;
}

}  // namespace gpuinfo::cuda
