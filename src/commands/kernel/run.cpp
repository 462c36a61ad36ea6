#include "commands/kernel/run.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/errors.hpp"
#include "commands/kernel/arguments.hpp"
#include "commands/kernel/blame.hpp"
#include "commands/kernel/compiler_options.hpp"
#include "commands/test_run.hpp"
#include "harness/test_dispatcher.hpp"
#include "host/cuda_toolkit.hpp"
#include "host/files.hpp"
#include "host/input_file.hpp"

namespace gpuinfo {
namespace {

Language language_of(const std::string& path, ApiChoice api) {
  const auto ends = [name = lowercase(path)](const char* ending) { return name.ends_with(ending); };
  const bool opencl = ends(".cl"), cuda = ends(".cu") || ends(".cuh") || ends(".ptx");
  if ((opencl && api == ApiChoice::cuda) || (cuda && api == ApiChoice::opencl))
    throw UsageError(
        ".cu and .ptx files go through CUDA, and .cl files through OpenCL; leave --api out");
  if (ends(".ptx")) return Language::ptx;
  return cuda || api == ApiChoice::cuda ? Language::cuda : Language::opencl;
}

void check_kernel_options(const KernelOptions& options) {
  if (!options.global.empty() && !options.local.empty() &&
      options.global.size() != options.local.size())
    throw UsageError("--global and --local must have the same number of dimensions");
  if (options.language == Language::ptx &&
      (!options.structs.empty() || !options.options.bytes.empty()))
    throw UsageError("--struct and --options need OpenCL or CUDA source, not PTX");
  if (options.language == Language::opencl && options.shared_bytes > 0)
    throw UsageError("--shared is for CUDA; give each local pointer its size with --arg");
  if (options.run && options.global.empty())
    throw UsageError("--run needs --global, the total number of work-items or threads");
  check_argument_files(options.arguments);
}

void read_source(KernelOptions& options) {
  const std::string& path = options.path.bytes;
  options.source = read_input(path, 16 * kMiB);
  if (options.language != Language::cuda && options.structs.empty()) return;
  Strings folders = include_folders_in(options.options.bytes);
  folders.push_back(parent_folder(path));
  options.expansions = expansion_probes(options.source, path, folders);
  for (const std::string& name : options.structs) {
    if (!options.expansions.empty() &&
        !may_define(options.expansions.front(), options.options.bytes, name))
      throw UsageError("--struct: the source does not define '" + name + "'");
  }
}

void compare_layouts(const std::string& name, TestResults& tests) {
  Finding finding{FindingId::layout_differs,
                  Severity::warning,
                  std::nullopt,
                  "The devices lay " + name + " out differently",
                  {},
                  "Keep pointers, size_t and bool out of structs that the host fills, and order "
                  "members from the largest to the smallest."};
  std::set<std::string> sizes, layouts;
  for (const Result& result : tests.results) {
    if (result.key != "kernel.struct." + name || result.status != Status::pass) continue;
    sizes.insert(dump(result.metrics["size_bytes"]) + " " +
                 dump(result.metrics["alignment_bytes"]));
    if (result.metric("padding_bytes")) layouts.insert(dump(result.details["members"]));
    finding.evidence.push_back(
        fmt::format("device {}: {} bytes", *result.device, dump(result.metrics["size_bytes"])));
  }
  if (sizes.size() > 1 || layouts.size() > 1) tests.findings.push_back(finding);
}

/// One device at a time, so that timings are undisturbed and outputs can be compared with the
/// first.
void run_on_each_device(TestRun& run, TestDispatcher& dispatcher, KernelOptions options) {
  const Descriptor reference(memfd_create("outputs", MFD_CLOEXEC));
  if (reference && run.targets.size() > 1)
    options.reference_file = fmt::format("/proc/{}/fd/{}", getpid(), reference.get());
  dispatcher.explain_death = [](const auto& member, const WorkerOutcome& outcome,
                                Finding& finding) {
    if (member.running && member.running->details.value("launched", false))
      finding = kernel_death(*member.running, outcome, finding);
  };
  for (const Target& target : run.targets) {
    dispatcher.run_in_turn(kKernelJob, {target}, options);
    const auto saved = [](const Result& result) {
      return result.details.value("is_reference", false);
    };
    if (!options.reference_device && std::ranges::any_of(run.results.results, saved))
      options.reference_device = fmt::format("device {}", target.device);
  }
}

}  // namespace

std::vector<uint64_t> parse_work_size(const std::string& text) {
  std::vector<uint64_t> sides = parse_sides(text);
  if (sides.empty())
    throw UsageError("'" + text + "' is not one to three sizes above zero, such as 256 or 16x16");
  return sides;
}

Report inspect_kernel(RunOptions request, KernelOptions options) {
  options.language = language_of(options.path.bytes, request.selection.api);
  request.selection.api =
      options.language == Language::opencl ? ApiChoice::opencl : ApiChoice::cuda;
  check_kernel_options(options);
  read_source(options);
  if (options.language == Language::cuda) {
    for (const std::string& path : find_nvrtc(ProcessEnvironment::own()))
      options.nvrtc_copies.push_back({path});
  }

  TestRun run(request.supervision, request.selection.with(Selection::Cpus::always),
              {"kernel.build"}, Detail::identity);
  TestDispatcher dispatcher("kernel.build", run.supervisor, run.results);
  dispatcher.allows_jit = false;
  if (options.run) {
    run_on_each_device(run, dispatcher, options);
  } else {
    for (const Target& target : run.targets) dispatcher.start(kKernelJob, {target}, options);
    dispatcher.run();
  }
  sort_by_subject(run.results.results);
  for (const std::string& name : options.structs) compare_layouts(name, run.results);
  return run.report();
}

}  // namespace gpuinfo
