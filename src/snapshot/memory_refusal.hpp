// The `details` of a test that the driver refused memory, from which the verdict tells whether the
// GPU was full or is broken.
#pragma once

namespace gpuinfo {

/// The GPU's free memory, as NVML gave it just after the refusal.
inline constexpr const char* kFreeBytesAtRefusal = "free_bytes_at_refusal";
/// Set if a buffer of a few KiB was refused too, both before and after that reading.
inline constexpr const char* kSmallBufferRefused = "small_buffer_refused";

}  // namespace gpuinfo
