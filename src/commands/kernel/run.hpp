// The `kernel` command: builds a user's source on each device, and with --run also runs it.
#pragma once

#include "base/raw_text.hpp"
#include "commands/kernel/source/expansion.hpp"
#include "commands/run_options.hpp"
#include "harness/test_protocol.hpp"

namespace gpuinfo {

enum class Language { opencl, cuda, ptx };
GPUINFO_ENUM_NAMES(Language, "opencl", "cuda", "ptx")

struct KernelOptions {
  RawText path, options;
  std::optional<std::string> name;
  std::vector<uint64_t> global, local;
  Strings structs;

  bool run = false, guards = true;
  std::vector<RawText> arguments;
  uint64_t shared_bytes = 0;

  // The rest is filled in for the workers.
  Language language = Language::opencl;
  std::string source;
  std::vector<Probe> expansions;
  std::vector<RawText> nvrtc_copies;
  /// A file for the first device's outputs, and that device once it has filled it.
  std::optional<std::string> reference_file, reference_device;
  GPUINFO_JSON(KernelOptions, path, options, name, global, local, structs, run, guards, arguments,
               shared_bytes, language, source, expansions, nvrtc_copies, reference_file,
               reference_device)
};

/// `1024`, `64x64` or `8,8,4`. Throws UsageError.
std::vector<uint64_t> parse_work_size(const std::string& text);

/// Reads the file at `options.path`. Throws UsageError.
Report inspect_kernel(RunOptions request, KernelOptions options);
constexpr TestJob<KernelOptions> kKernelJob{"kernel"};

}  // namespace gpuinfo
