// One libFuzzer target for the parsers that gpuinfo has of its own; PARSER chooses which.
#include <cstdlib>
#include <map>

#include "base/errors.hpp"
#include "base/pci_address.hpp"
#include "commands/bench/run.hpp"
#include "commands/check/config_syntax.hpp"
#include "commands/compare/host_file.hpp"
#include "commands/compare/report_reader.hpp"
#include "commands/kernel/arguments.hpp"
#include "commands/kernel/compiler_options.hpp"
#include "commands/kernel/run.hpp"
#include "commands/kernel/source/layout.hpp"
#include "commands/maps/footprint.hpp"
#include "commands/observation.hpp"
#include "commands/views.hpp"
#include "diagnosis/comparison.hpp"
#include "diagnosis/errors/find_errors.hpp"
#include "diagnosis/expectations.hpp"
#include "diagnosis/saved_log.hpp"
#include "drivers/cuda/ptx_text.hpp"
#include "host/cgroup.hpp"
#include "host/files.hpp"
#include "host/gpu_code.hpp"
#include "host/icd_registry.hpp"
#include "host/input_file.hpp"
#include "host/linker_cache.hpp"
#include "host/log_digest.hpp"
#include "host/npy.hpp"
#include "host/python_installation.hpp"
#include "host/python_script.hpp"
#include "process/protocol.hpp"
#include "render/formats.hpp"
#include "snapshot/code_fit.hpp"
#include "telemetry/sysfs/fdinfo.hpp"

namespace {

using namespace gpuinfo;

void fuzz_smaps(const std::string& text) {
  Result result;
  record_footprint(parse_smaps(text), result);
}

void fuzz_icd(const std::string& text) {
  library_in_icd_file(text, {.is_ocl_icd = text.size() % 2 == 0});
  decode_text(text);
}

void fuzz_fit(const GpuCode& code) {
  targets_of(code);
  for (const char* gpu : {"sm_90", "gfx90a"}) fit_of(code, {gpu, CudaVersion{12, 4}});
}

void fuzz_elf(const std::string& text) {
  const BinaryFile file(text);
  const auto elf = parse_elf(file);
  if (!elf) return;
  if (const auto symbols = ElfSymbols::read(file, *elf)) symbols->defines({"main"});
  eager_symbols(file, *elf);
  GpuCode code = read_gpu_sections(file, *elf);
  add_embedded_code(file, *elf, code);
  fuzz_fit(code);
}

void fuzz_gpu_code(const std::string& text) {
  if (const auto found = read_gpu_code_file(BinaryFile(text))) fuzz_fit(found->code);
}

void fuzz_script(const std::string& text) {
  script_interpreter(text);
  imported_modules(text);
}

void fuzz_struct(const std::string& text) {
  if (!contains(text, "include")) expansion_probes(text, "fuzz.cl", {});
  const Declarations declarations(text);
  declarations.parameters("f", 2);
  Result result;
  LayoutProbe(declarations, "T", text.size() % 2 == 0, true).interpret("", result);
}

void fuzz_option(const std::string& text) {
  switch (text.size() % 10) {
    case 0: parse_size(text); break;
    case 1: parse_duration(text); break;
    case 2: Selector(text).matches({}); break;
    case 3: parse_volume(text, PixelType::u8); break;
    case 4: parse_threshold(text, true); break;
    case 5: parse_utc(text); break;
    case 6: parse_pci_address(text); break;
    case 7: split_compiler_options(text); break;
    case 8: parse_bytes(text); break;
    default: parse_work_size(text);
  }
}

void fuzz_proc(const std::string& text) {
  parse_cgroups(text);
  parse_counters(text);
  sysfs::parse_fdinfo(text);
}

/// The text is both a kernel's PTX and, a line each, the values of --arg for its parameter.
void fuzz_ptx(const std::string& text) {
  cuda::ptx_target_name(text);
  cuda::ptx_array(text, "a");
  const Strings lines = split(text, "\n");
  if (lines.size() < 2 || contains(text, ".npy")) return;
  bind_arguments("f", {cuda::ptx_parameter(lines[0], text)}, {{lines[1]}});
}

void fuzz_report(const std::string& text) {
  ReportSplitter splitter("fuzz", [](SavedReport& saved) {
    if (saved.report)
      render_table(compare_reports(*saved.report, *saved.report, kUsualTolerance),
                   view_of("compare"), {});
  });
  if (splitter.feed(text)) splitter.finish();
}

void fuzz_log(const std::string& text) {
  LogDigest digest;
  for (const std::string& line : split(text, "\n")) digest.add_line(line);
  render_table(judge_saved_log(digest.finish()), view_of("doctor"), {});
}

void fuzz_snapshot(const std::string& text) {
  const Observation saved = parse_observation(text);
  render_table(judge_observation(saved, {}), view_of("check"), {});
  render_table(judge_observation(saved, {.purpose = Purpose::diagnose}), view_of("doctor"), {});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using Parser = void (*)(const std::string&);
  static const Parser parser = std::map<std::string, Parser>{
      {"smaps", fuzz_smaps},
      {"elf", fuzz_elf},
      {"gpu-code", fuzz_gpu_code},
      {"ld-cache", [](const std::string& text) { cached_library_paths(text, "libc.so.6"); }},
      {"script", fuzz_script},
      {"errors", [](const std::string& text) { find_errors(text); }},
      {"icd", fuzz_icd},
      {"option", fuzz_option},
      {"report", fuzz_report},
      {"snapshot", fuzz_snapshot},
      {"log", fuzz_log},
      {"protocol", [](const std::string& text) { MessageReader().feed(text); }},
      {"config", [](const std::string& text) { parse_config(text); }},
      {"npy", [](const std::string& text) { NpyFile::parse(BinaryFile(text)); }},
      {"hosts", [](const std::string& text) { parse_host_file(text); }},
      {"proc", fuzz_proc},
      {"ptx", fuzz_ptx},
      {"struct", fuzz_struct}}.at(std::getenv("PARSER"));
  try {
    parser({bytes, size});
  } catch (const UsageError&) {
    return 0;  // A clear refusal is a right answer.
  }
  return 0;
}
