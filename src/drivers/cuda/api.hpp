// The part of the CUDA driver API that gpuinfo calls. A test compares it with cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "drivers/library.hpp"
#include "snapshot/error_codes.hpp"

struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;
struct CUevent_st;

namespace gpuinfo::cuda {

using ContextHandle = CUctx_st*;
using Module = CUmod_st*;
using Function = CUfunc_st*;
using Stream = CUstream_st*;
using EventHandle = CUevent_st*;
using Address = unsigned long long;

struct Uuid {
  unsigned char bytes[16];
};

struct alignas(128) EncodedTensorMap {
  uint64_t opaque[16];
};

enum Attribute {
  kMaxThreadsPerBlock = 1,
  kMaxBlockX = 2,
  kMaxGridX = 5,
  kMaxSharedPerBlock = 8,
  kConstantMemory = 9,
  kClockRate = 13,
  kMultiprocessors = 16,
  kExecTimeout = 17,
  kIntegrated = 18,
  kPciBus = 33,
  kPciDevice = 34,
  kMemoryClockRate = 36,
  kBusWidth = 37,
  kL2CacheSize = 38,
  kPciDomain = 50,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kMaxSharedPerBlockOptIn = 97
};

enum FunctionAttribute {
  kFunctionMaxThreads = 0,
  kFunctionShared = 1,
  kFunctionConstant = 2,
  kFunctionLocal = 3,
  kFunctionRegisters = 4,
  kFunctionMaxDynamicShared = 8
};
enum JitOption { kJitInfoLog = 3, kJitInfoLogSize = 4, kJitErrorLog = 5, kJitErrorLogSize = 6 };
constexpr unsigned kStreamNonBlocking = 1, kHostAllocPortable = 1, kHostAllocDeviceMap = 2;
constexpr int kTensorOfUint32 = 2;

// These are the exact export names. The versions without a suffix often take 32-bit sizes.
// clang-format off
#define GPUINFO_CUDA_FUNCTIONS(X) \
  X(cuInit, unsigned) \
  X(cuDriverGetVersion, int*) \
  X(cuDeviceGetCount, int*) \
  X(cuDeviceGet, int*, int) \
  X(cuDeviceGetName, char*, int, int) \
  X(cuDeviceGetUuid, Uuid*, int) \
  X(cuDeviceGetUuid_v2, Uuid*, int) \
  X(cuDeviceTotalMem_v2, size_t*, int) \
  X(cuDeviceGetAttribute, int*, int, int) \
  X(cuDeviceCanAccessPeer, int*, int, int) \
  X(cuCtxCreate_v2, ContextHandle*, unsigned, int) \
  X(cuCtxDestroy_v2, ContextHandle) \
  X(cuCtxSetCurrent, ContextHandle) \
  X(cuCtxEnablePeerAccess, ContextHandle, unsigned) \
  X(cuCtxDisablePeerAccess, ContextHandle) \
  X(cuMemGetInfo_v2, size_t*, size_t*) \
  X(cuMemAlloc_v2, Address*, size_t) \
  X(cuMemFree_v2, Address) \
  X(cuMemHostAlloc, void**, size_t, unsigned) \
  X(cuMemHostGetDevicePointer_v2, Address*, void*, unsigned) \
  X(cuMemFreeHost, void*) \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Stream) \
  X(cuMemcpyDtoHAsync_v2, void*, Address, size_t, Stream) \
  X(cuMemcpyDtoDAsync_v2, Address, Address, size_t, Stream) \
  X(cuMemcpyPeerAsync, Address, ContextHandle, Address, ContextHandle, size_t, Stream) \
  X(cuMemsetD8Async, Address, unsigned char, size_t, Stream) \
  X(cuModuleLoadDataEx, Module*, const void*, unsigned, int*, void**) \
  X(cuModuleUnload, Module) \
  X(cuModuleGetFunction, Function*, Module, const char*) \
  X(cuFuncGetAttribute, int*, int, Function) \
  X(cuFuncSetAttribute, Function, int, int) \
  X(cuTensorMapEncodeTiled, EncodedTensorMap*, int, uint32_t, void*, const uint64_t*, \
    const uint64_t*, const uint32_t*, const uint32_t*, int, int, int, int) \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    Stream, void**, void**) \
  X(cuStreamCreate, Stream*, unsigned) \
  X(cuStreamDestroy_v2, Stream) \
  X(cuStreamSynchronize, Stream) \
  X(cuStreamWaitEvent, Stream, EventHandle, unsigned) \
  X(cuEventCreate, EventHandle*, unsigned) \
  X(cuEventDestroy_v2, EventHandle) \
  X(cuEventRecord, EventHandle, Stream) \
  X(cuEventElapsedTime, float*, EventHandle, EventHandle)
// clang-format on

struct Driver {
  /// Loads libcuda but does not initialise it. Throws LoadError.
  explicit Driver(const StageSink& stage);

  std::optional<int> attribute(int device, int which) const;

  std::string path;
#define GPUINFO_DECLARE(name, ...) Symbol<Api::cuda, int(__VA_ARGS__)> name{#name};
  GPUINFO_CUDA_FUNCTIONS(GPUINFO_DECLARE)
#undef GPUINFO_DECLARE
};

}  // namespace gpuinfo::cuda
