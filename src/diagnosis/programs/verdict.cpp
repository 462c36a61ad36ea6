#include "diagnosis/programs/verdict.hpp"

#include <fmt/format.h>

#include "diagnosis/fixes.hpp"
#include "diagnosis/programs/aspects.hpp"

namespace gpuinfo {
namespace {

ProgramCase make_case(const Snapshot& snapshot, const Scope& scope, const ProgramTarget& target,
                      const UserProgram& program) {
  ProgramCase subject{snapshot, target, program, snapshot.system, {}, driver_of(snapshot, program)};
  subject.system.environment = target.variables;
  for (ProgramGpu gpu : program_gpus(snapshot, target.variables)) {
    const auto left_out = std::erase_if(
        gpu.devices, [&](int device) { return !scope.judges(snapshot.devices.at(device)); });
    gpu.target.driver = subject.driver;
    if (left_out == 0 || !gpu.devices.empty()) subject.gpus.push_back(gpu);
  }
  return subject;
}

/// The variables of a process, which may differ from gpuinfo's own.
std::optional<Aspect> judge_process_variables(const ProgramCase& subject) {
  if (!subject.target.pid || subject.program.package) return std::nullopt;
  Strings settings;
  for (const auto& [name, value] : subject.target.variables) settings.push_back(name + "=" + value);
  Aspect aspect{"environment",
                settings.empty() ? "nothing is set that affects drivers" : join(settings, "; ")};
  const auto visible = subject.system.variable("CUDA_VISIBLE_DEVICES");
  if (visible && (visible->empty() || visible->starts_with('-')) &&
      subject.snapshot.has_nvidia_gpu())
    aspect.findings.push_back(
        {.id = FindingId::visible_devices,
         .severity = Severity::warning,
         .summary = "CUDA_VISIBLE_DEVICES hides every GPU from " + subject.target.name,
         .evidence = {"it was started with CUDA_VISIBLE_DEVICES=" + shell_quote(*visible)},
         .fix = "If that is not intended, unset the variable and start the process again:\nunset "
                "CUDA_VISIBLE_DEVICES"});
  return aspect;
}

std::vector<Aspect> aspects_of(const ProgramCase& subject) {
  std::vector<Aspect> aspects;
  const auto add = [&aspects](const std::optional<Aspect>& aspect) {
    if (aspect) aspects.push_back(*aspect);
  };
  add(judge_process_variables(subject));
  add(judge_build(subject));
  add(judge_libraries(subject));
  const std::optional<Aspect> opencl = judge_opencl(subject);
  add(opencl);
  if (!opencl || !subject.program.code.empty())
    std::ranges::copy(judge_gpu_code(subject), std::back_inserter(aspects));
  add(judge_runtime(subject));
  return aspects;
}

/// A package that the user did not ask about, or that the script does not import, may never be
/// used.
void soften(Aspect& aspect) {
  for (Finding& finding : aspect.findings) {
    if (finding.severity == Severity::error) {
      finding.severity = Severity::warning;
    } else {
      finding.make_info();
    }
  }
}

std::optional<Finding> runtime_on_path_finding(const Snapshot& snapshot) {
  const auto& runtime = snapshot.programs.runtime_on_path;
  const auto driver = driver_cuda_version(snapshot),
             version = CudaVersion::parse(runtime ? runtime->version : "");
  if (!version || !driver || version->least_for_runtime() <= *driver) return std::nullopt;
  return Finding{
      .id = FindingId::program_too_new,
      .severity = Severity::warning,
      .summary =
          fmt::format("The runtime on LD_LIBRARY_PATH is from CUDA {}, but the driver supports {}",
                      runtime->version, driver->text()),
      .evidence = {runtime->path,
                   "programs that use it get \"CUDA driver version is insufficient for CUDA "
                   "runtime version\""},
      .fix = fmt::format(
          "{}, or use a toolkit for CUDA {} and remove this toolkit from LD_LIBRARY_PATH:{}",
          update_driver_for(version->least_for_runtime()), driver->major,
          drop_from_library_path(snapshot.system, runtime->path))};
}

class VerdictBuilder {
 public:
  /// `subject` names the program that the rows describe.
  void add(std::vector<Aspect> aspects, const Json& subject, bool doubtful) {
    ++subjects_;
    for (Aspect& aspect : aspects) {
      if (doubtful) soften(aspect);
      add_row(aspect, subject);
      std::ranges::copy(aspect.findings, std::back_inserter(verdict.findings));
    }
  }

  ProgramVerdict verdict;
  Strings unknown;  ///< The programs that could not be fully checked.

 private:
  void add_row(const Aspect& aspect, const Json& subject) {
    Result row{.test = "doctor.program." + aspect.topic,
               .key = fmt::format("doctor.program.{}.{}{}", aspect.topic, subjects_,
                                  aspect.variant.empty() ? "" : "." + aspect.variant),
               .parameters = subject,
               .details = aspect.details};
    row.details["remark"] = aspect.remark;
    Severity worst = Severity::info;
    for (const Finding& finding : aspect.findings) worst = std::max(worst, finding.severity);
    row.status = worst == Severity::error                                      ? Status::fail
                 : worst == Severity::warning                                  ? Status::warn
                 : aspect.state == CheckState::pass && aspect.findings.empty() ? Status::pass
                                                                               : Status::skipped;
    if (row.status != Status::pass) row.reason = aspect.remark;
    const std::string name = subject.at("name");
    if (aspect.state == CheckState::unknown && std::ranges::count(unknown, name) == 0)
      unknown.push_back(name);
    verdict.results.push_back(row);
  }

  int subjects_ = 0;
};

Json subject_of(const ProgramTarget& target, const UserProgram& program) {
  Json subject = {{"target", target.name},
                  {"name", program.name},
                  {"kind", program.kind},
                  {"path", program.path}};
  if (program.package && program.package->version && program.kind == "Python package")
    subject["version"] = *program.package->version;
  return subject;
}

}  // namespace

ProgramVerdict judge_programs(const Snapshot& snapshot, const Scope& scope) {
  if (snapshot.incomplete) return {};
  VerdictBuilder builder;
  Strings names;
  for (const ProgramTarget& target : snapshot.programs.targets) {
    if (target.asked_for) names.push_back(target.name);
    if (target.python)
      builder.add({judge_wheels(target)},
                  {{"target", target.name},
                   {"name", target.name},
                   {"kind", target.asked_for ? "Python environment" : "active Python environment"},
                   {"path", target.python->prefix}},
                  !target.asked_for);
    for (const UserProgram& program : target.programs)
      builder.add(aspects_of(make_case(snapshot, scope, target, program)),
                  subject_of(target, program),
                  !target.asked_for || (program.package && program.package->imported == false));
  }
  ProgramVerdict verdict = std::move(builder.verdict);
  // A program that was named has its own runtime judged.
  if (const auto finding = names.empty() ? runtime_on_path_finding(snapshot) : std::nullopt)
    verdict.findings.push_back(*finding);
  if (snapshot.programs.targets.empty()) return verdict;
  const std::string read = names.empty()      ? "the active Python environment"
                           : names.size() > 3 ? count_of(names.size(), "program")
                                              : join(names, ", "),
                    unknown = builder.unknown.size() > 3
                                  ? count_of(builder.unknown.size(), "program")
                                  : join(builder.unknown, ", ");
  verdict.check = {name_of(CheckName::program), std::nullopt,
                   unknown.empty() ? CheckState::pass : CheckState::unknown,
                   "no fault found in " + read +
                       (unknown.empty() ? ""
                                        : ", but " + (unknown == read ? "it" : unknown) +
                                              " could not be fully checked")};
  verdict.coverage = "; " + verdict.check->detail;
  // A finding such as cuda-stub-library belongs to another check, but must fail this check too.
  for (const auto& [status, state] :
       {std::pair{Status::warn, CheckState::warn}, {Status::fail, CheckState::fail}}) {
    const auto row = std::ranges::find(verdict.results, status, &Result::status);
    if (row != verdict.results.end())
      verdict.check = {verdict.check->name, std::nullopt, state, *row->reason};
  }
  return verdict;
}

}  // namespace gpuinfo
