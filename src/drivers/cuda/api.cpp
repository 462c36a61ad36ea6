#include "drivers/cuda/api.hpp"

namespace gpuinfo::cuda {

Driver::Driver(const StageSink& stage) {
  stage("dlopen");
  const Library library("libcuda.so.1");
  path = library.path();
#define GPUINFO_BIND(name, ...) name.bind(library.find(#name));
  GPUINFO_CUDA_FUNCTIONS(GPUINFO_BIND)
#undef GPUINFO_BIND
}

std::optional<int> Driver::attribute(int device, int which) const {
  int value = 0;
  return cuDeviceGetAttribute(&value, which, device) == 0 ? std::optional(value) : std::nullopt;
}

}  // namespace gpuinfo::cuda
