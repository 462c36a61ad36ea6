#include "commands/kernel/job/kernel_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include "base/statistics.hpp"
#include "commands/kernel/blame.hpp"
#include "commands/kernel/job/outputs.hpp"
#include "harness/job/measure.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// The same run, under a tool that checks every access.
std::string checker_command(const KernelOptions& options, const Target& target,
                            const std::string& kernel) {
  const bool opencl = options.language == Language::opencl;
  std::string command = fmt::format(
      "{} gpuinfo kernel {} {} --name {} --run --no-guards --timeout 10m --global {}",
      opencl ? "OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so OCLGRIND_LOG=oclgrind.log"
             : "compute-sanitizer --target-processes all",
      shell_quote(options.path.bytes), opencl ? "-d oclgrind" : target.selector(),
      shell_quote(kernel), fmt::join(options.global, "x"));
  if (!options.local.empty()) command += fmt::format(" --local {}", fmt::join(options.local, "x"));
  if (options.shared_bytes > 0) command += fmt::format(" --shared {}", options.shared_bytes);
  if (!options.options.bytes.empty()) command += " --options " + shell_quote(options.options.bytes);
  for (const RawText& argument : options.arguments)
    command += " --arg " + shell_quote(argument.bytes);
  return command + (opencl ? "; cat oclgrind.log" : "");
}

LaunchShape shape_of(const KernelOptions& options) {
  LaunchShape shape{.dynamic_local_bytes = static_cast<unsigned>(options.shared_bytes),
                    .items = {options.global.begin(), options.global.end()}};
  if (options.local.empty()) shape.group_size = {};
  for (size_t axis = 0; axis < options.local.size(); ++axis) {
    shape.group_size.at(axis) = options.local[axis];
    shape.groups.at(axis) = options.global[axis] / options.local[axis];
  }
  return shape;
}

std::string describe_overrun(const BoundArgument& argument, ArgumentBuffer::Overrun overrun) {
  const auto item = static_cast<int64_t>(argument.parameter.item_bytes);
  const auto index = [item](int64_t offset) {
    return (offset - (offset < 0 ? item - 1 : 0)) / item;
  };
  const std::string& name = argument.parameter.name;
  std::string text = fmt::format("{} has {} bytes, and the kernel wrote to offsets {} to {}", name,
                                 argument.bytes, overrun.first, overrun.end - 1);
  if (item > 0) text += fmt::format(": {}[{}]", name, index(overrun.first));
  if (item > 0 && index(overrun.end - 1) != index(overrun.first))
    text += fmt::format(" to {}[{}]", name, index(overrun.end - 1));
  return text;
}

/// Captures the output of a kernel's printf. Output after take() is discarded.
class PrintedText {
 public:
  PrintedText() : file_(memfd_create("printf", MFD_CLOEXEC)) { send_to(file_); }

  std::string take() const {
    send_to(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC)));
    std::string text(4 * kKiB, '\0');
    text.resize(std::max<ssize_t>(pread(file_.get(), text.data(), text.size(), 0), 0));
    return valid_utf8(text);
  }

 private:
  static void send_to(const Descriptor& file) {
    fflush(stdout);
    dup2(file.get(), STDOUT_FILENO);
  }

  Descriptor file_;
};

class KernelRun {
 public:
  KernelRun(DeviceSession& session, const KernelOptions& options, const KernelFacts& facts,
            Result& result)
      : session_(session),
        options_(options),
        facts_(facts),
        result_(result),
        bound_(bind_arguments(facts.name, facts.parameters, options.arguments)) {}

  bool run(const Kernel& kernel) {
    if (!fits_local_memory()) return true;
    allocate();
    try {
      time(kernel);
      return true;
    } catch (const DriverError& error) {
      if (!launched_at_) throw;
      const auto finding = enqueue_seconds_.empty()
                               ? refused_launch(error.failure)
                               : kernel_failure(result_, error.failure,
                                                seconds_since(*launched_at_), has_watchdog());
      if (!finding) throw;
      fail(*finding);
      return false;
    }
  }

 private:
  bool has_watchdog() const {
    return session_.capabilities().watchdog || session_.target().drives_display;
  }

  void fail(const Finding& finding) {
    result_.status = Status::fail;
    result_.reason = finding.summary;
    session_.add_finding(finding);
    session_.update(result_);
  }

  Finding invalid_launch(const std::string& evidence) const {
    return {.id = FindingId::launch_invalid,
            .summary = facts_.name + " cannot be launched with this configuration",
            .evidence = {evidence}};
  }

  Finding refused_launch(const CallFailure& failure) const {
    Finding finding = invalid_launch(failure.describe());
    finding.fix = fmt::format("See the usual causes with:\ngpuinfo doctor --explain {}:{}",
                              name_of(failure.api), failure.code);
    return finding;
  }

  /// Some drivers abort if a kernel needs more local memory than the device has.
  bool fits_local_memory() {
    uint64_t bytes = facts_.local_bytes.value_or(0);
    const uint64_t limit = session_.capabilities().local_bytes;
    for (const BoundArgument& argument : bound_)
      bytes += argument.parameter.passing == KernelParameter::Passing::local_memory
                   ? std::min(argument.bytes, kGiB * kGiB)
                   : 0;
    if (bytes <= limit || limit == 0) return true;
    fail(invalid_launch(
        fmt::format("it needs {} bytes of local memory, and the device has {}", bytes, limit)));
    return false;
  }

  void allocate() {
    const uint64_t guards = options_.guards ? 2 * kGuardBandBytes : 0;
    uint64_t room = session_.usable_bytes();
    buffers_.reserve(bound_.size());
    for (const BoundArgument& argument : bound_) {
      if (argument.parameter.passing == KernelParameter::Passing::value) {
        arguments_.emplace_back(std::span(argument.value));
      } else if (argument.parameter.passing == KernelParameter::Passing::local_memory) {
        arguments_.emplace_back(LocalMemory{argument.bytes});
      } else {
        const uint64_t most = std::min(room, session_.capabilities().largest_buffer_bytes);
        if (argument.bytes + guards > most)
          throw no_room(fmt::format(": {} takes {}, and there is room for {}",
                                    argument.parameter.name,
                                    format_bytes(static_cast<double>(argument.bytes + guards)),
                                    format_bytes(static_cast<double>(most))));
        room -= argument.bytes + guards;
        arguments_.emplace_back(
            buffers_.emplace_back(session_, argument, options_.guards).buffer());
      }
    }
  }

  void prepare() {
    double seconds = 0;
    for (ArgumentBuffer& buffer : buffers_) seconds += buffer.reset();
    if (seconds > 0) result_.metrics["upload_seconds"] = seconds;
    if (launched_at_) return;
    result_.details["launched"] = true;
    session_.update(result_);
  }

  void check_guards() {
    for (ArgumentBuffer& buffer : buffers_) {
      const std::string& name = buffer.argument().parameter.name;
      for (const ArgumentBuffer::Overrun overrun : buffer.find_overruns()) {
        const bool before = overrun.first < 0;
        if (!overrun_sides_.emplace(name, before).second) continue;
        result_.details["overruns"].push_back({{"argument", name},
                                               {"offset_bytes", overrun.first},
                                               {"size_bytes", overrun.end - overrun.first}});
        fail({.id = FindingId::kernel_overrun,
              .summary = fmt::format("{} writes {} {}, at offset {}", facts_.name,
                                     before ? "before the start of" : "past the end of", name,
                                     overrun.first),
              .evidence = {describe_overrun(buffer.argument(), overrun)},
              .fix = "Check the index and its bound, and that the size in --arg is in bytes."});
      }
    }
  }

  void time(const Kernel& kernel) {
    constexpr double kTooLongToSample = 0.5;
    Queue& queue = session_.queue();
    const LaunchShape shape = shape_of(options_);
    const auto launch = [&] {
      launched_at_ = Clock::now();
      queue.launch(kernel, shape, arguments_);
      enqueue_seconds_.push_back(seconds_since(*launched_at_));
    };
    const Trial trial{.queue = &queue,
                      .prepare = [this] { prepare(); },
                      .run = launch,
                      .verify = [this] { check_guards(); }};
    const PrintedText printed;
    double seconds = measure_once(session_, trial, result_);
    if (const std::string text = printed.take(); !text.empty()) result_.details["printed"] = text;
    examine_outputs(session_, options_, buffers_, result_);
    // Drivers for CPUs finish compiling in the first launch.
    if (seconds >= kTooLongToSample && session_.capabilities().is_cpu)
      seconds = measure_once(session_, trial, result_);
    if (seconds < kTooLongToSample) seconds = measure(session_, trial, result_);
    result_.metrics.update({{"kernel_seconds", seconds},
                            {"enqueue_seconds", median_of(enqueue_seconds_)},
                            {"errors", overrun_sides_.size()}});
    if (const auto finding = has_watchdog() ? near_watchdog(facts_.name, seconds) : std::nullopt) {
      if (result_.status == Status::pass) result_.status = Status::warn;
      session_.add_finding(*finding);
    }
  }

  DeviceSession& session_;
  const KernelOptions& options_;
  const KernelFacts& facts_;
  Result& result_;
  const std::vector<BoundArgument> bound_;
  std::vector<ArgumentBuffer> buffers_;
  std::vector<Argument> arguments_;
  std::optional<Clock::time_point> launched_at_;
  std::vector<double> enqueue_seconds_;
  std::set<std::pair<std::string, bool>> overrun_sides_;
};

}  // namespace

bool run_user_kernel(DeviceSession& session, const KernelOptions& options, const Kernel& kernel,
                     const KernelFacts& facts, Result& result) {
  result.parameters = {{"name", facts.name},
                       {"global", options.global},
                       {"local", options.local},
                       {"arguments", Json::array()}};
  for (const RawText& argument : options.arguments)
    result.parameters["arguments"].push_back(argument.bytes);
  result.details["guard_bytes"] = options.guards ? kGuardBandBytes : 0;
  result.details["checker_command"] = checker_command(options, session.target(), facts.name);
  return KernelRun(session, options, facts, result).run(kernel);
}

}  // namespace gpuinfo
