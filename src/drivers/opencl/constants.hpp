// Names for the bits and enumerators that OpenCL's properties hold. Those of provisional
// extensions are given by number, because the headers disagree about them.
#pragma once

#include "drivers/opencl/properties.hpp"

namespace gpuinfo::opencl {

#define N GPUINFO_NAMED

inline constexpr Constant kDeviceTypes[] = {{N(CL_DEVICE_TYPE_DEFAULT), "default"},
                                            {N(CL_DEVICE_TYPE_CPU), "CPU"},
                                            {N(CL_DEVICE_TYPE_GPU), "GPU"},
                                            {N(CL_DEVICE_TYPE_ACCELERATOR), "accelerator"},
                                            {N(CL_DEVICE_TYPE_CUSTOM), "custom"}};

inline constexpr Constant kFloatFeatures[] = {
    {N(CL_FP_DENORM), "denormals"},
    {N(CL_FP_INF_NAN), "infinity and NaN"},
    {N(CL_FP_ROUND_TO_NEAREST), "round to nearest"},
    {N(CL_FP_ROUND_TO_ZERO), "round to zero"},
    {N(CL_FP_ROUND_TO_INF), "round to infinity"},
    {N(CL_FP_FMA), "FMA"},
    {N(CL_FP_SOFT_FLOAT), "in software"},
    {N(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT), "exact divide and square root"}};

inline constexpr Constant kCacheTypes[] = {{N(CL_NONE), "none"},
                                           {N(CL_READ_ONLY_CACHE), "read-only"},
                                           {N(CL_READ_WRITE_CACHE), "read and write"}};

inline constexpr Constant kLocalMemoryTypes[] = {
    {N(CL_NONE), "none"}, {N(CL_LOCAL), "dedicated"}, {N(CL_GLOBAL), "part of global memory"}};

inline constexpr Constant kExecutionKinds[] = {{N(CL_EXEC_KERNEL), "OpenCL kernels"},
                                               {N(CL_EXEC_NATIVE_KERNEL), "native kernels"}};

inline constexpr Constant kQueueFeatures[] = {
    {N(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), "out of order"},
    {N(CL_QUEUE_PROFILING_ENABLE), "profiling"},
    {N(CL_QUEUE_ON_DEVICE), "on device"},
    {N(CL_QUEUE_ON_DEVICE_DEFAULT), "default on device"}};

inline constexpr Constant kEnqueueFeatures[] = {
    {N(CL_DEVICE_QUEUE_SUPPORTED), "supported"},
    {N(CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT), "replaceable default queue"}};

inline constexpr Constant kPartitionKinds[] = {
    {N(CL_NONE), "none"},
    {N(CL_DEVICE_PARTITION_EQUALLY), "equally"},
    {N(CL_DEVICE_PARTITION_BY_COUNTS), "by counts"},
    {N(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN), "by affinity domain"},
    {N(CL_DEVICE_PARTITION_EQUALLY_EXT), "equally"},
    {N(CL_DEVICE_PARTITION_BY_COUNTS_EXT), "by counts"},
    {N(CL_DEVICE_PARTITION_BY_NAMES_EXT), "by names"},
    {N(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT), "by affinity domain"}};

inline constexpr Constant kAffinityDomains[] = {
    {N(CL_DEVICE_AFFINITY_DOMAIN_NUMA), "NUMA"},
    {N(CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE), "L4 cache"},
    {N(CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE), "L3 cache"},
    {N(CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE), "L2 cache"},
    {N(CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE), "L1 cache"},
    {N(CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE), "next partitionable"}};

inline constexpr Constant kFissionDomains[] = {
    {N(CL_AFFINITY_DOMAIN_L1_CACHE_EXT), "L1 cache"},
    {N(CL_AFFINITY_DOMAIN_L2_CACHE_EXT), "L2 cache"},
    {N(CL_AFFINITY_DOMAIN_L3_CACHE_EXT), "L3 cache"},
    {N(CL_AFFINITY_DOMAIN_L4_CACHE_EXT), "L4 cache"},
    {N(CL_AFFINITY_DOMAIN_NUMA_EXT), "NUMA"},
    {N(CL_AFFINITY_DOMAIN_NEXT_FISSIONABLE_EXT), "next partitionable"}};

inline constexpr Constant kSvmFeatures[] = {
    {N(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), "coarse-grained buffers"},
    {N(CL_DEVICE_SVM_FINE_GRAIN_BUFFER), "fine-grained buffers"},
    {N(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), "system memory"},
    {N(CL_DEVICE_SVM_ATOMICS), "atomics"}};

inline constexpr Constant kAtomicFeatures[] = {
    {N(CL_DEVICE_ATOMIC_ORDER_RELAXED), "relaxed"},
    {N(CL_DEVICE_ATOMIC_ORDER_ACQ_REL), "acquire and release"},
    {N(CL_DEVICE_ATOMIC_ORDER_SEQ_CST), "sequentially consistent"},
    {N(CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM), "work-item scope"},
    {N(CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP), "work-group scope"},
    {N(CL_DEVICE_ATOMIC_SCOPE_DEVICE), "device scope"},
    {N(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES), "all-devices scope"}};

inline constexpr Constant kDotProductInputs[] = {
    {1, "CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR", "4×8 bits, packed"},
    {2, "CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR", "4×8 bits"}};

inline constexpr Constant kCommandBufferFeatures[] = {
    {1, "CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR", "printf"},
    {2, "CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR", "enqueue on device"},
    {4, "CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR", "simultaneous use"},
    {8, "CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR", "out of order"},
    {16, "CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR", "several queues"}};

inline constexpr Constant kPlatformCommandBufferFeatures[] = {
    {1, "CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR", "universal sync"},
    {2, "CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR", "remap queues"},
    {4, "CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR", "automatic remap"}};

inline constexpr Constant kMutableFields[] = {
    {1, "CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR", "global offset"},
    {2, "CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR", "global size"},
    {4, "CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR", "local size"},
    {8, "CL_MUTABLE_DISPATCH_ARGUMENTS_KHR", "arguments"},
    {16, "CL_MUTABLE_DISPATCH_EXEC_INFO_KHR", "execution info"}};

inline constexpr Constant kTerminateFeatures[] = {
    {1, "CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR", "contexts"}};

inline constexpr Constant kMemoryHandles[] = {
    {0x2060, "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR", "file descriptor"},
    {0x2061, "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR", "Win32"},
    {0x2062, "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KMT_KHR", "Win32 KMT"},
    {0x2067, "CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR", "dma-buf"}};

inline constexpr Constant kSemaphoreTypes[] = {{1, "CL_SEMAPHORE_TYPE_BINARY_KHR", "binary"}};

inline constexpr Constant kSemaphoreHandles[] = {
    {0x2055, "CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR", "file descriptor"},
    {0x2056, "CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR", "Win32"},
    {0x2057, "CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KMT_KHR", "Win32 KMT"},
    {0x2058, "CL_SEMAPHORE_HANDLE_SYNC_FD_KHR", "sync file"}};

inline constexpr Constant kIntelFeatures[] = {{1, "CL_DEVICE_FEATURE_FLAG_DP4A_INTEL", "DP4A"},
                                              {2, "CL_DEVICE_FEATURE_FLAG_DPAS_INTEL", "DPAS"}};

inline constexpr Constant kIntelSharedMemoryFeatures[] = {
    {1, "CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL", "access"},
    {2, "CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL", "atomics"},
    {4, "CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL", "concurrent access"},
    {8, "CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL", "concurrent atomics"}};

#undef N

}  // namespace gpuinfo::opencl
