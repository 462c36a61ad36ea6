#include "commands/kernel/job/compiler.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <fmt/format.h>

#include "commands/kernel/compiler_options.hpp"
#include "commands/kernel/source/layout.hpp"
#include "drivers/cuda/ptx_text.hpp"
#include "host/binary_file.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// Compilers split their options at spaces, so a folder with special characters is passed as a file
/// descriptor.
std::string include_option(const std::string& path) {
  const std::string folder = real_path(parent_folder(path));
  if (folder.find_first_of(" \t\n\"'\\") == std::string::npos && valid_utf8(folder) == folder)
    return "-I " + folder;
  return fmt::format("-I /proc/{}/fd/{}", getpid(), open(folder.c_str(), O_PATH | O_CLOEXEC));
}

cuda::Nvrtc open_nvrtc(const KernelOptions& options, const Capabilities& device) {
  Strings load_errors;
  for (const RawText& path : options.nvrtc_copies) {
    try {
      return {path.bytes, device.compute_capability, device.cuda_version};
    } catch (const LoadError& error) {
      load_errors.emplace_back(error.what());
    }
  }
  // CUDA 13 dropped the GPUs before Turing, and its wheels lost their suffix.
  const bool older = device.cuda_version < 13000 || device.compute_capability < 75;
  throw Unsupported{fmt::format(
      "CUDA source needs NVRTC, {}. Install the CUDA toolkit, or run: pip install {}",
      load_errors.empty() ? "which is not installed" : "and " + join(load_errors, ", and "),
      older ? fmt::format("nvidia-cuda-nvrtc-cu{}", std::min(device.cuda_version / 1000, 12))
            : "nvidia-cuda-nvrtc")};
}

/// "ns::scale<float>", and "(float*, int)".
std::pair<std::string, std::string> demangle_kernel(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&free)> text(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      free);
  if (!text) return {symbol, ""};
  std::string whole = replace_all(text.get(), "(anonymous namespace)::", "");
  if (whole.starts_with("void ")) whole.erase(0, 5);
  size_t open = whole.size();
  for (int depth = 0; open > 0;) {
    --open;
    depth += whole[open] == ')' ? 1 : whole[open] == '(' ? -1 : 0;
    if (depth == 0) break;
  }
  return {whole.substr(0, open), whole.substr(open)};
}

}  // namespace

UserCompiler::UserCompiler(DeviceSession& session, const KernelOptions& options)
    : session_(session), options_(options) {
  if (options.language == Language::cuda) nvrtc_ = open_nvrtc(options, session.capabilities());
  if (options.language == Language::opencl)
    opencl_options_ =
        options.options.bytes + " -cl-kernel-arg-info " + include_option(options.path.bytes);
}

std::string UserCompiler::numbered_source() const {
  // The directive makes build logs refer to the user's file, not to the driver's copy.
  return "#line 1 " + dump(base_name(options_.path.bytes)) + "\n" + options_.source + "\n";
}

std::unique_ptr<Program> UserCompiler::load(const Source& source) {
  Context& context = session_.context();
  try {
    return context.build(source);
  } catch (const DriverError& error) {
    throw BuildError{error.what(), error.failure.log, error.failure.code};
  }
}

cuda::Nvrtc::Output UserCompiler::compile_cuda(const std::string& text, bool is_probe) const {
  Strings words = split_compiler_options(options_.options.bytes);
  words.push_back("-I" + real_path(parent_folder(options_.path.bytes)));
  if (is_probe) words.emplace_back("-w");
  const std::string name = options_.name.value_or("");
  auto output = nvrtc_->compile(text, "gpuinfo-source.cu", words, !is_probe,
                                !is_probe && name.ends_with('>') ? name : "");
  if (!output.built) throw BuildError{nvrtc_->title() + " rejects the source", output.log};
  return output;
}

std::unique_ptr<Program> UserCompiler::build() {
  if (!nvrtc_) return load({numbered_source(), options_.source, opencl_options_});
  const auto output = compile_cuda(numbered_source(), false);
  instance_symbol_ = output.instance;
  auto program = load({.ptx = output.ptx, .cubin = output.cubin});
  program->log = trim(output.log + "\n" + program->log);
  return program;
}

std::vector<UserKernel> UserCompiler::kernels_of(Program& program) {
  std::vector<UserKernel> kernels;
  std::map<std::string, int> uses;
  for (const KernelFacts& facts : program.describe_kernels()) {
    kernels.push_back({facts, facts.name});
    ++uses[demangle_kernel(facts.name).first];
  }
  if (!nvrtc_) return kernels;
  for (auto& [facts, symbol] : kernels) {
    const auto [name, types] = demangle_kernel(symbol);
    facts.name = symbol == instance_symbol_ ? options_.name.value()
                 : uses[name] > 1           ? name + types
                                            : name;
    const auto written = declarations().parameters(
        split(name.substr(0, name.find('<')), ":").back(), facts.parameters.size());
    for (size_t i = 0; i < written.size(); ++i)
      std::tie(facts.parameters[i].name, facts.parameters[i].declaration) = written[i];
  }
  return kernels;
}

void UserCompiler::measure_parameters(KernelFacts& kernel) {
  if (options_.language == Language::ptx || kernel.parameters.empty()) return;
  const auto measure = [this](const Strings& types) {
    try {
      return measured_types(read_probe(types_probe(types, nvrtc_.has_value())));
    } catch (const BuildError&) {
      return std::vector<MeasuredType>();
    }
  };
  // For each parameter, its own type and then what it points to.
  Strings types;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const std::string own =
                          fmt::format("gpuinfo_parameter<{}, decltype({})>::type", i, kernel.name),
                      spelled = kernel.parameters[i].type_name == "void"
                                    ? "char"
                                    : kernel.parameters[i].type_name;
    types.insert(types.end(),
                 {nvrtc_ ? own : spelled, nvrtc_ ? "gpuinfo_target<" + own + ">::type" : spelled});
  }
  const auto all = measure(types);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    // One type without a size, such as an opaque struct, must not prevent measuring the others.
    const auto both = all.size() == types.size() ? std::vector{all[2 * i], all[2 * i + 1]}
                                                 : measure({types[2 * i], types[2 * i + 1]});
    if (both.size() != 2) continue;
    KernelParameter& parameter = kernel.parameters[i];
    if (nvrtc_)
      parameter.passing = both[0].type.kind == 'P' ? KernelParameter::Passing::buffer
                                                   : KernelParameter::Passing::value;
    parameter.type = both[1].type;
    parameter.item_bytes = both[1].bytes;
    parameter.untyped = false;
  }
}

const Declarations& UserCompiler::declarations() {
  if (declarations_) return *declarations_;
  for (const Probe& probe : options_.expansions) {
    try {
      return declarations_.emplace(expanded_source(evaluate(probe, false)));
    } catch (const BuildError&) {
      continue;
    }
  }
  return declarations_.emplace();
}

std::string UserCompiler::evaluate(const Probe& probe, bool after_source) {
  session_.check_in();
  const std::string text = fmt::format(
      "{}#line 1 \"layout probe\"\n#define GPUINFO_CONSTANT {}\n{}",
      after_source ? numbered_source() : "", nvrtc_ ? "__device__" : "__constant", probe.text);
  if (!nvrtc_) return evaluate_on_device(text, probe.arrays);
  const std::string ptx = compile_cuda(text, true).ptx;
  std::string bytes;
  for (int i = 0; i < probe.arrays; ++i)
    bytes += cuda::ptx_array(ptx, fmt::format("gpuinfo_{}", i)).value_or("");
  if (bytes.empty())
    throw BuildError{"with these options, NVRTC produces no PTX from which the layout can be read"};
  return bytes;
}

/// OpenCL's binaries are opaque, so a kernel copies the arrays out, after their total length.
std::string UserCompiler::evaluate_on_device(const std::string& text, int arrays) {
  session_.require_int64();
  std::string kernel = R"(
#define GPUINFO_COPY(array) \
  for (uint gpuinfo_i = 0; gpuinfo_i < sizeof(array); ++gpuinfo_i, ++gpuinfo_at) \
    if (gpuinfo_at < gpuinfo_room) gpuinfo_out[gpuinfo_at] = ((__constant uchar*)array)[gpuinfo_i];
__kernel void gpuinfo_read(__global uchar* gpuinfo_out, uint gpuinfo_room) {
  uint gpuinfo_at = 4;
)";
  for (int i = 0; i < arrays; ++i)
    kernel += fmt::format("#ifdef gpuinfo_has_{0}\nGPUINFO_COPY(gpuinfo_{0})\n#endif\n", i);
  const auto program = load({text + kernel + "*(__global uint*)gpuinfo_out = gpuinfo_at;\n}\n", "",
                             opencl_options_ + " -w"});
  const auto reader = program->kernel("gpuinfo_read");
  const auto run = [&](uint32_t room) {
    std::string bytes(room, '\0');
    const auto buffer = session_.context().allocate(room);
    Queue& queue = session_.queue();
    queue.fill(*buffer, room, 0);
    queue.launch(*reader, {}, {buffer.get(), room});
    queue.read(*buffer, 0, std::as_writable_bytes(std::span(bytes)));
    queue.finish();
    if (value_at<uint32_t>(bytes, 0) <= sizeof room)
      throw WrongResult{.summary = "the probe kernel did not run"};
    return bytes;
  };
  return run(value_at<uint32_t>(run(sizeof(uint32_t)), 0)).substr(sizeof(uint32_t));
}

}  // namespace gpuinfo
