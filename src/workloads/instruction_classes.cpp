#include "workloads/instruction_classes.hpp"

#include <fmt/format.h>

namespace gpuinfo {

ClassModule::ClassModule(const DeviceContext& device, std::string name, std::string file,
                         std::initializer_list<int> targets)
    : caps_(device.capabilities()),
      cuda_(device.api() == Api::cuda),
      name_(std::move(name)),
      file_(std::move(file)),
      sm_(ptx_target(caps_, targets)) {}

std::string ClassModule::why_not(Need need) const {
  const auto unless = [](bool met, const char* reason) { return met ? "" : reason; };
  const auto from = [this](int target) {
    return sm_ >= target ? "" : why_no_target(caps_, target);
  };
  constexpr const char* kNoSubgroups = "the device has no sub-groups";
  const bool nvidia = sm_ > 0, subgroups = nvidia || !caps_.subgroup_option.empty();
  switch (need) {
    case Need::nothing: break;
    case Need::nvidia: return from(50);
    case Need::other_vendor: return unless(!nvidia, "this GPU runs a more specific test instead");
    case Need::sm_70: return from(70);
    case Need::sm_75: return from(75);
    case Need::sm_80: return from(80);
    case Need::sm_89: return from(89);
    case Need::sm_90: return from(90);
    case Need::tanh: return nvidia ? from(75) : "";
    case Need::bulk_copy:
      return sm_ >= 90 ? unless(cuda_, "it is not available through OpenCL") : from(90);
    case Need::fp64: return unless(caps_.fp64, "the device has no double precision");
    case Need::denormals:
      return unless(nvidia || caps_.fp32_denormals, "the device may flush denormals");
    case Need::exact_division:
      return unless(nvidia || caps_.exact_division,
                    "the device does not guarantee correct rounding");
    case Need::subgroups: return unless(subgroups, kNoSubgroups);
    case Need::reductions: return nvidia ? from(80) : unless(subgroups, kNoSubgroups);
  }
  return "";
}

Load ClassModule::load(const std::vector<InstructionClass>& classes, double operations,
                       Macros macros) const {
  macros.insert({{"SM", sm_},
                 {"FP64", meets(Need::fp64)},
                 {"DENORMALS", meets(Need::denormals)},
                 {"EXACT_DIVISION", meets(Need::exact_division)},
                 {"SUBGROUPS", meets(Need::subgroups)}});
  // Every item gives a result for each class, so there are fewer items.
  Load load{
      .source = embedded_source(fmt::format("{}_{}", name_, sm_), {file_}, with_ptx(caps_, macros)),
      .groups_per_unit = 2};
  Strings names;
  for (const auto& [name, need] : classes) {
    if (meets(need)) {
      names.push_back(name);
    } else if (need != Need::other_vendor) {
      load.skipped_classes[name] = why_not(need);
    }
  }
  load.instruction = join(names, ", ");
  load.operations_per_round = operations * static_cast<double>(names.size());
  return load;
}

}  // namespace gpuinfo
