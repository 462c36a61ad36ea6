#include <fmt/format.h>

#include "base/errors.hpp"
#include "commands/kernel/job/compiler.hpp"
#include "commands/kernel/job/kernel_run.hpp"
#include "commands/kernel/job/launch_rules.hpp"
#include "commands/kernel/source/layout.hpp"
#include "drivers/cuda/ptx_text.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo {
namespace {

std::string bounded_log(const std::string& log) { return valid_utf8(log.substr(0, 64 * kKiB)); }

/// Names both targets if PTX is for another GPU. Targets that end in a letter are for few GPUs.
void explain_ptx_target(const std::string& target, int capability, Finding& finding) {
  const Strings digits = split(target, "sm_af");
  const int number = digits.empty() ? 0 : parse_integer<int>(digits.front()).value_or(0);
  const bool other = (target.ends_with('a') && number != capability) ||
                     (target.ends_with('f') && number / 10 != capability / 10);
  if (number <= capability && !other) return;
  finding.summary = fmt::format("The PTX is for {}, and this GPU is sm_{}", target, capability);
  finding.fix = fmt::format(
      "Compile the PTX for this GPU or an earlier one, for example with: nvcc -ptx "
      "-arch=compute_{}",
      capability);
}

Finding failed_build(const std::string& summary, const BuildError& error,
                     const KernelOptions& options, const Capabilities& device) {
  Finding finding{FindingId::build_failed, Severity::error, std::nullopt, summary, {error.cause}};
  const Strings lines = split(bounded_log(error.log), "\n");
  const auto first_error = std::ranges::find_if(lines, [](const std::string& line) {
    return contains(line, "error") || contains(line, "fatal");
  });
  if (first_error != lines.end()) finding.evidence.push_back(*first_error);
  if (lines.empty())
    finding.fix =
        "The build log is empty. Check --options, and test the compiler itself with:\ngpuinfo "
        "doctor";
  if (options.language == Language::opencl) return finding;
  if (contains(error.log, "host function") || contains(error.log, "host variable") ||
      contains(error.log, "open source file"))
    finding.fix =
        "NVRTC compiles only device code. Put host code and its headers between #ifndef "
        "__CUDACC_RTC__ and #endif, and add other include folders with --options -I.";
  if (error.code == cuda::kUnsupportedPtxVersion) {
    finding.summary = "The PTX is of a newer version than this driver understands";
    finding.fix =
        "The PTX comes from a CUDA toolkit that is newer than the driver. Update the driver, "
        "compile the PTX with an older toolkit, or ship machine code for this GPU.";
  }
  if (options.language == Language::ptx)
    explain_ptx_target(cuda::ptx_target_name(options.source), device.compute_capability, finding);
  return finding;
}

class KernelInspection {
 public:
  KernelInspection(DeviceSession& session, KernelOptions options)
      : session_(session), options_(std::move(options)) {}

  void run() {
    session_.run_test("kernel.build", "kernel.build", [this](Result& result) { build(result); });
    if (!built_) return;
    check_name();
    if (kernels_.empty() && options_.structs.empty())
      session_.add_note("The source builds, but it contains no kernel.");
    UserKernel* launchable = nullptr;
    for (UserKernel& kernel : kernels_) {
      const KernelFacts& facts = kernel.facts;
      if (options_.name.value_or(facts.name) != facts.name) continue;
      if (options_.run && options_.local.empty() && session_.api() == Api::cuda)
        options_.local = usual_block(facts, options_.global);
      session_.run_test("kernel.function", "kernel.function." + facts.name, [&](Result& result) {
        judge(facts, result);
        if (result.status == Status::pass) launchable = &kernel;
      });
    }
    for (const std::string& name : options_.structs) {
      session_.run_test("kernel.struct", "kernel.struct." + name,
                        [&](Result& result) { measure_layout(name, result); });
    }
    if (options_.run && launchable) launch(*launchable);
  }

 private:
  void reject(Result& result, const Finding& finding) {
    result.status = Status::fail;
    result.reason = finding.evidence.front();
    session_.add_finding(finding);
  }

  void reject_build(Result& result, const std::string& summary, const BuildError& error) {
    result.details["log"] = bounded_log(error.log);
    reject(result, failed_build(summary, error, options_, session_.capabilities()));
  }

  void build(Result& result) {
    result.parameters = {{"file", options_.path.bytes}, {"options", options_.options.bytes}};
    if (const auto title = compiler_.emplace(session_, options_).title())
      result.details["compiler"] = *title;
    session_.context();
    session_.channel().stage("the build of " + base_name(options_.path.bytes));
    const auto start = Clock::now();
    try {
      program_ = compiler_->build();
    } catch (const BuildError& error) {
      reject_build(result, "The source does not build", error);
    }
    result.metrics["build_seconds"] = seconds_since(start);
    if (!program_) return;
    result.details["log"] = bounded_log(program_->log);
    kernels_ = compiler_->kernels_of(*program_);
    result.metrics["kernels"] = kernels_.size();
    built_ = true;
  }

  void launch(UserKernel& kernel) {
    session_.run_test("kernel.run", "kernel.run." + kernel.facts.name, [&](Result& result) {
      compiler_->measure_parameters(kernel.facts);
      if (run_user_kernel(session_, options_, *program_->kernel(kernel.symbol), kernel.facts,
                          result))
        return;
      // After a fault in the user's kernel, every call fails. That is not the driver's fault.
      program_.reset();
      take_deferred_failure();
    });
  }

  void check_name() {
    Strings names;
    for (const UserKernel& kernel : kernels_) names.push_back(kernel.facts.name);
    if (options_.run && !options_.name && names.size() > 1)
      throw UsageError("--run needs --name, to choose among " + join(names, ", "));
    const bool launching = !options_.global.empty() || !options_.local.empty();
    if (options_.name ? std::ranges::count(names, *options_.name) > 0
                      : !launching || !names.empty())
      return;
    session_.add_finding(
        {FindingId::launch_invalid,
         Severity::error,
         std::nullopt,
         options_.name ? "There is no kernel named " + *options_.name
                       : "There is no kernel to launch",
         {"the program's kernels are: " + (names.empty() ? "none" : join(names, ", "))}});
  }

  void judge(const KernelFacts& kernel, Result& result) {
    const Capabilities& device = session_.capabilities();
    result.parameters["name"] = kernel.name;
    result.details["arguments"] = Json::array();
    for (const KernelParameter& parameter : kernel.parameters)
      result.details["arguments"].push_back(parameter.declaration);
    result.metrics = {{"largest_group", kernel.largest_group},
                      {"device_largest_group", device.largest_group},
                      {"group_multiple", kernel.group_multiple},
                      {"local_bytes", kernel.local_bytes},
                      {"device_local_bytes", device.local_bytes},
                      {"private_bytes", kernel.private_bytes},
                      {"constant_bytes", kernel.constant_bytes},
                      {"device_constant_bytes", device.constant_bytes},
                      {"registers", kernel.registers},
                      {"constant_arguments", kernel.constant_arguments},
                      {"device_constant_arguments",
                       kernel.constant_arguments ? Json(device.constant_arguments) : Json()}};
    Strings broken = broken_limits(kernel, device);
    if (!options_.global.empty() || !options_.local.empty()) {
      result.parameters.update({{"global", options_.global}, {"local", options_.local}});
      std::ranges::copy(broken_launch_rules(kernel, device, options_), std::back_inserter(broken));
    }
    if (!broken.empty())
      reject(result, {FindingId::launch_invalid, Severity::error, std::nullopt,
                      kernel.name + " breaks this device's launch rules", broken});
  }

  void measure_layout(const std::string& name, Result& result) {
    result.parameters["name"] = name;
    // A member's name may have been misread. The size is still worth having.
    for (const bool with_members : {true, false}) {
      const LayoutProbe layout(compiler_->declarations(), name, options_.language == Language::cuda,
                               with_members);
      try {
        return layout.interpret(compiler_->read_probe(layout.probe()), result);
      } catch (const BuildError& error) {
        if (!with_members)
          reject_build(result, "The layout of " + name + " cannot be measured", error);
      }
    }
  }

  DeviceSession& session_;
  KernelOptions options_;
  std::optional<UserCompiler> compiler_;
  std::unique_ptr<Program> program_;
  std::vector<UserKernel> kernels_;
  bool built_ = false;
};

}  // namespace

void kernel_job(const TestRequest<KernelOptions>& request, Channel& channel) {
  const KernelOptions& options = request.options;
  // NVIDIA's cache gives no log, and does not notice that an included file has changed.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  run_sessions(request, channel,
               [&options](DeviceSession& session) { KernelInspection(session, options).run(); });
}

}  // namespace gpuinfo
