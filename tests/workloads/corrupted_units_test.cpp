// Executing an instruction is not checking it. Here each class of them goes wrong on a real GPU.
#include <fmt/format.h>

#include "base/embedded.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

struct CorruptedPhase {
  std::string name, module;
  /// Each class, with an opcode that only gives data in this module.
  std::vector<std::pair<std::string, std::string>> classes;
};

std::vector<CorruptedPhase> hopper_phases() {
  return {
      {"alu",
       "alu_90",
       {{"integer add", "sub.u32"},
        {"integer multiply", "mul.lo.u32"},
        {"integer divide", "div.u32"},
        {"integer compare", "set.lt.u32.s32"},
        {"integer min and max", "min.s32"},
        {"logic", "lop3.b32"},
        {"shift", "shf.l.wrap"},
        {"byte permute", "prmt.b32"},
        {"bit count", "popc.b32"},
        {"select", "slct.f32"},
        {"uniform arithmetic", "mad.lo.u32"},
        {"fp32 add", "add.rn.f32"},
        {"fp32 multiply", "mul.rn.f32"},
        {"fp32 compare", "set.lt.u32.f32"},
        {"fp32 min and max", "min.f32"},
        {"fp32 divide", "div.rn.f32"},
        {"fp32 square root", "sqrt.rn.f32"},
        {"integer conversion", "cvt.rzi.s32.f32"},
        {"fp16 conversion", "cvt.rn.f16.f32"},
        {"bf16 conversion", "cvt.rn.bf16x2.f32"},
        {"tf32 conversion", "cvt.rna.tf32"},
        {"fp8 conversion", "cvt.rn.satfinite.e4m3x2"},
        {"fp64 arithmetic", "div.rn.f64"},
        {"fp64 conversion", "cvt.rn.f32.f64"}}},
      {"half",
       "half_90",
       {{"fp16 add", "add.rn.f16x2"},
        {"fp16 multiply", "mul.rn.f16x2"},
        {"fp16 multiply-add", "fma.rn.f16x2"},
        {"fp16 compare", "set.lt.f16x2"},
        {"fp16 min and max", "min.f16x2"},
        {"fp16 packing", "cvt.rn.f16x2.f32"},
        {"bf16 multiply-add", "fma.rn.bf16x2"},
        {"bf16 min and max", "min.bf16x2"},
        {"bf16 add", "add.rn.bf16x2"},
        {"bf16 multiply", "mul.rn.bf16x2"}}},
      {"special",
       "special_75",
       {{"exp2", "ex2.approx"},
        {"log2", "lg2.approx"},
        {"reciprocal", "rcp.approx"},
        {"rsqrt", "rsqrt.approx"},
        {"sine", "sin.approx"},
        {"tanh", "tanh.approx"}}},
      {"warp",
       "warp_90",
       {{"shuffle", "shfl.sync"},
        {"vote", "vote.sync.ballot"},
        {"match", "match.any"},
        {"reduction", "redux.sync"},
        {"barrier count", "bar.red.popc"},
        {"branch", "add.u32"},
        {"global atomic", "atom.global.xor"}}},
      {"sram",
       "sram_90",
       {{"register file", "mad.lo.u32"},
        {"shared memory", "ld.shared.v4"},
        {"private memory", "ld.local"},
        {"generic address", "ld.volatile.u32"},
        {"matrix load", "ldmatrix"},
        {"matrix store", "stmatrix"},
        {"asynchronous copy", "cp.async.cg"},
        {"bulk copy", "cp.async.bulk.tensor.2d.shared"},
        {"L2 cache", "ld.global.cg"},
        {"L1 cache", "ld.global.ca"}}},
      {"fp32", "chains32", {{"multiply-add", "fma.rn.f32"}}},
      {"fp64", "chains64", {{"multiply-add", "fma.rn.f64"}}},
      {"local", "local", {{"store, load, atomic add", "ld.shared.u32"}}},
      {"tensor", "wgmma_bf16", {{"wgmma bf16", "wgmma.mma_async"}}},
      {"tensor-fp16", "wgmma_fp16", {{"wgmma fp16", "wgmma.mma_async"}}},
      {"tensor-tf32", "wgmma_tf32", {{"wgmma tf32", "wgmma.mma_async"}}},
      {"tensor-fp8", "wgmma_fp8", {{"wgmma fp8", "wgmma.mma_async"}}},
      {"tensor-int8", "wgmma_int8", {{"wgmma int8", "wgmma.mma_async"}}},
      {"tensor-fp64", "mma_fp64_90", {{"mma.sync fp64", "mma.sync"}}},
      {"int", "chains0", {{"multiply-add", "mad.lo.s32"}}},
  };
}

Finding finding_of_phase(const Report& report, const std::string& phase) {
  for (const Finding& one : report.findings) {
    if (one.id == FindingId::wrong_result && one.summary.starts_with("stress." + phase + ":"))
      return one;
  }
  return {};
}

}  // namespace

// To save time, each run corrupts one class of every phase, each in its own module.
TEST_CASE("a sweep names every class of instruction that one multiprocessor gets wrong", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_wrapped_cuda(""), "no NVIDIA GPU");
  const std::vector<CorruptedPhase> phases = hopper_phases();
  const Report correct = machine.report("check --level sweep -d cuda:0 --strict");
  SKIP_UNLESS(result(correct, "stress.tensor").parameters.value("instruction", "") == "wgmma bf16",
              "the opcodes here are those of Hopper's modules");
  size_t turns = 0;
  for (const CorruptedPhase& phase : phases) {
    Strings names;
    for (const auto& one : phase.classes) names.push_back(one.first);
    CHECK(result(correct, "stress." + phase.name).parameters.at("instruction") ==
          join(names, ", "));
    turns = std::max(turns, names.size());
  }
  for (size_t turn = 0; turn < turns; ++turn) {
    const size_t unit =
        (turn * 37 + 5) %
        static_cast<size_t>(result(correct, "stress.alu").metric("multiprocessors").value());
    std::string settings = fmt::format("unit={}", unit);
    for (const auto& [name, module, classes] : phases) {
      if (turn < classes.size())
        settings += fmt::format(" corrupt{}={}", embedded_file(module + ".ptx").size(),
                                classes[turn].second);
    }
    machine.use_wrapped_cuda(settings);
    const Report report = machine.report("check --level sweep -d cuda:0", 1);
    const std::string place = fmt::format("from multiprocessor {}", unit);
    for (const auto& [name, module, classes] : phases) {
      const Finding wrong = finding_of_phase(report, name);
      INFO(name << " in turn " << turn << ": " << wrong.summary);
      if (turn >= classes.size()) {
        CHECK(wrong.summary.empty());
        continue;
      }
      CHECK(contains(wrong.summary + " " + join(wrong.evidence, " "), " " + classes[turn].first));
      CHECK(wrong.summary.ends_with(place));
    }
    if (turn == 0) CHECK(finding_of_phase(report, "tensor-range").summary.ends_with(place));
  }
}

// A GPU runs the modules of those before it, so this checks their fragments and their answers.
TEST_CASE("the modules for older GPUs and drivers give right answers", "[gpu]") {
  const auto [settings, tensor_phases] = GENERATE(table<std::string, int>({{"capability=50", 0},
                                                                           {"capability=61", 0},
                                                                           {"capability=70", 2},
                                                                           {"capability=75", 3},
                                                                           {"capability=89", 7},
                                                                           {"version=11040", 6}}));
  Machine machine;
  SKIP_UNLESS(machine.use_wrapped_cuda(""), "no NVIDIA GPU");
  const Report own = machine.report("stress -d cuda:0 --phase tensor-fp8,int --duration 0.01");
  SKIP_UNLESS(result(own, "stress.tensor-fp8").status == Status::pass,
              "the GPU is too old for these modules");
  machine.use_wrapped_cuda(settings);
  INFO(settings);
  const Report report =
      machine.report("check --level sweep -d cuda:0 --ignore slow-device --strict");
  CHECK(std::ranges::count_if(report.results, [](const Result& one) {
          return one.key.starts_with("stress.tensor") && one.status == Status::pass;
        }) == tensor_phases);
  CHECK(result(report, "stress.half").status ==
        (settings == "capability=50" ? Status::skipped : Status::pass));
}

}  // namespace gpuinfo::test
