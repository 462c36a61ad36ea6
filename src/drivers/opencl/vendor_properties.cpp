#include "drivers/opencl/constants.hpp"

namespace gpuinfo::opencl {

constexpr const char* kNvidia = "cl_nv_device_attribute_query";
constexpr const char* kAmd = "cl_amd_device_attribute_query";
constexpr const char* kIntel = "cl_intel_device_attribute_query";
constexpr const char* kIntelSharedMemory = "cl_intel_unified_shared_memory";
constexpr const char* kIntelAvc = "cl_intel_device_side_avc_motion_estimation";

// clang-format off
std::vector<PropertyGroup> vendor_device_properties() {
  return {
    {"NVIDIA", {
      {0x4000, "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", "Compute capability, major",
       Unit::none, kNvidia},
      {0x4001, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", "Compute capability, minor",
       Unit::none, kNvidia},
      {0x4002, "CL_DEVICE_REGISTERS_PER_BLOCK_NV", "Registers per block", Unit::none, kNvidia},
      {0x4003, "CL_DEVICE_WARP_SIZE_NV", "Warp size", Unit::none, kNvidia},
      {0x4004, "CL_DEVICE_GPU_OVERLAP_NV", "Copies overlap kernels", Unit::boolean, kNvidia},
      {0x4005, "CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV", "Kernel time limit", Unit::boolean, kNvidia},
      {0x4006, "CL_DEVICE_INTEGRATED_MEMORY_NV", "Integrated memory", Unit::boolean, kNvidia},
      {0x4007, "CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", "Copy engines", Unit::none, kNvidia},
      {0x400A, "CL_DEVICE_PCI_DOMAIN_ID_NV", "PCI domain", Unit::hex, kNvidia},
      {0x4008, "CL_DEVICE_PCI_BUS_ID_NV", "PCI bus", Unit::hex, kNvidia},
      {0x4009, "CL_DEVICE_PCI_SLOT_ID_NV", "PCI slot", Unit::hex, kNvidia},
    }},
    {"AMD", {
      {0x4038, "CL_DEVICE_BOARD_NAME_AMD", "Board name", Shape::text, kAmd},
      {0x4034, "CL_DEVICE_PCIE_ID_AMD", "PCI device id", Unit::hex, kAmd},
      {0x4037, "CL_DEVICE_TOPOLOGY_AMD", "PCI address", Shape::pci_amd, kAmd},
      {0x404A, "CL_DEVICE_GFXIP_MAJOR_AMD", "Graphics IP, major", Unit::none, kAmd},
      {0x404B, "CL_DEVICE_GFXIP_MINOR_AMD", "Graphics IP, minor", Unit::none, kAmd},
      {0x4040, "CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD", "SIMDs per compute unit", Unit::none, kAmd},
      {0x4041, "CL_DEVICE_SIMD_WIDTH_AMD", "SIMD width", Unit::none, kAmd},
      {0x4042, "CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD", "SIMD instruction width", Unit::none, kAmd},
      {0x4043, "CL_DEVICE_WAVEFRONT_WIDTH_AMD", "Wavefront width", Unit::none, kAmd},
      {0x4030, "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD", "Work-group size, preferred",
       Unit::none, kAmd},
      {0x4031, "CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD", "Work-group size, largest", Unit::none, kAmd},
      {0x4039, "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD", "Free memory, and largest block",
       {Unit::kibibytes, Shape::numbers64}, kAmd},
      {0x4044, "CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD", "Memory channels", Unit::none, kAmd},
      {0x4045, "CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD", "Banks per channel", Unit::none, kAmd},
      {0x4046, "CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD", "Bank width", Unit::bytes, kAmd},
      {0x4047, "CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD", "Local memory per unit",
       Unit::bytes, kAmd},
      {0x4048, "CL_DEVICE_LOCAL_MEM_BANKS_AMD", "Local memory banks", Unit::none, kAmd},
      {0x4033, "CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD", "Constant buffer, preferred",
       Unit::bytes, kAmd},
      {0x4036, "CL_DEVICE_PROFILING_TIMER_OFFSET_AMD", "Timer offset", Unit::nanoseconds, kAmd},
      {0x4049, "CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD", "Thread trace", Unit::boolean, kAmd},
      {0x404C, "CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD", "Asynchronous queues", Unit::none, kAmd},
      {0x404D, "CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD", "Real-time queues", Unit::none, kAmd},
      {0x404E, "CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD", "Real-time compute units",
       Unit::none, kAmd},
      {0x4088, "CL_DEVICE_NUM_P2P_DEVICES_AMD", "Peer devices",
       Unit::none, "cl_amd_copy_buffer_p2p"},
    }},
    {"Intel", {
      {0x4251, "CL_DEVICE_ID_INTEL", "PCI device id", Unit::hex, kIntel},
      {0x4250, "CL_DEVICE_IP_VERSION_INTEL", "Graphics IP", Unit::hex, kIntel},
      {0x4252, "CL_DEVICE_NUM_SLICES_INTEL", "Slices", Unit::none, kIntel},
      {0x4253, "CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL", "Sub-slices per slice",
       Unit::none, kIntel},
      {0x4254, "CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL", "Execution units per sub-slice",
       Unit::none, kIntel},
      {0x4255, "CL_DEVICE_NUM_THREADS_PER_EU_INTEL", "Threads per execution unit",
       Unit::none, kIntel},
      {0x4256, "CL_DEVICE_FEATURE_CAPABILITIES_INTEL", "Features",
       {Shape::flags, kIntelFeatures}, kIntel},
      {0x4108, "CL_DEVICE_SUB_GROUP_SIZES_INTEL", "Sub-group sizes",
       Shape::numbers64, "cl_intel_required_subgroup_size"},
      {0x418B, "CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL", "Queue families",
       Shape::queue_families, "cl_intel_command_queue_families"},
      {0x4190, "CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL", "Host allocations",
       {Shape::flags, kIntelSharedMemoryFeatures}, kIntelSharedMemory},
      {0x4191, "CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL", "Device allocations",
       {Shape::flags, kIntelSharedMemoryFeatures}, kIntelSharedMemory},
      {0x4192, "CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL", "Shared allocations",
       {Shape::flags, kIntelSharedMemoryFeatures}, kIntelSharedMemory},
      {0x4193, "CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL", "Allocations across devices",
       {Shape::flags, kIntelSharedMemoryFeatures}, kIntelSharedMemory},
      {0x4194, "CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL", "System allocations",
       {Shape::flags, kIntelSharedMemoryFeatures}, kIntelSharedMemory},
      {0x417E, "CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL", "Planar YUV width",
       Unit::none, "cl_intel_planar_yuv"},
      {0x417F, "CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL", "Planar YUV height",
       Unit::none, "cl_intel_planar_yuv"},
      {0x4105, "CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL", "Interop combinations",
       Unit::none, "cl_intel_simultaneous_sharing"},
      {0x4104, "CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL", "Simultaneous interops",
       {Unit::hex, Shape::numbers32}, "cl_intel_simultaneous_sharing"},
      {0x407E, "CL_DEVICE_ME_VERSION_INTEL", "Motion estimation version",
       Unit::none, "cl_intel_advanced_motion_estimation"},
      {0x410B, "CL_DEVICE_AVC_ME_VERSION_INTEL", "AVC estimation version", Unit::none, kIntelAvc},
      {0x410C, "CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL", "AVC beside samplers",
       Unit::boolean, kIntelAvc},
      {0x410D, "CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL", "AVC preemption",
       Unit::boolean, kIntelAvc},
    }},
  };
}
// clang-format on

}  // namespace gpuinfo::opencl
