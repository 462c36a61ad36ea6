#pragma once

#include "commands/kernel/run.hpp"
#include "commands/kernel/source/declarations.hpp"
#include "drivers/cuda/nvrtc.hpp"
#include "harness/job/device_session.hpp"

namespace gpuinfo {

struct BuildError {
  std::string cause, log;
  int code = 0;  ///< The driver's.
};

struct UserKernel {
  KernelFacts facts;  ///< Under the name that the source gives it.
  std::string symbol;
};

/// Builds the user's source for one device, and asks its compiler about that source.
class UserCompiler {
 public:
  /// Throws Unsupported if the source is CUDA and there is no suitable NVRTC.
  UserCompiler(DeviceSession& session, const KernelOptions& options);

  /// Throws BuildError.
  std::unique_ptr<Program> build();
  std::vector<UserKernel> kernels_of(Program& program);
  /// Fills in the types of the parameters, as far as the compiler reports them.
  void measure_parameters(KernelFacts& kernel);

  /// The bytes of the arrays of a probe that follows the source. Throws BuildError.
  std::string read_probe(const Probe& probe) { return evaluate(probe, true); }
  /// Empty if the source could not be expanded.
  const Declarations& declarations();

  std::optional<std::string> title() const {
    return nvrtc_ ? std::optional(nvrtc_->title()) : std::nullopt;
  }

 private:
  std::string numbered_source() const;
  std::unique_ptr<Program> load(const Source& source);
  cuda::Nvrtc::Output compile_cuda(const std::string& text, bool is_probe) const;
  std::string evaluate(const Probe& probe, bool after_source);
  std::string evaluate_on_device(const std::string& text, int arrays);

  DeviceSession& session_;
  const KernelOptions& options_;
  std::string opencl_options_, instance_symbol_;
  std::optional<cuda::Nvrtc> nvrtc_;
  std::optional<Declarations> declarations_;
};

}  // namespace gpuinfo
