// NVIDIA's readings and settings, against what nvidia-smi gave.
#include "telemetry/nvidia_captures.hpp"

namespace gpuinfo::test {

TEST_CASE("settings below the defaults are information, and errors where stock is expected") {
  const auto [changes, id, evidence] = GENERATE(table<std::string, std::string, std::string>(
      {{"0.power_limit=350000", "settings-reduced", "is 350 W, and the default is 700 W"},
       {"application_clock=1200 default_clock=1980", "settings-reduced", "clock is 1200 MHz"},
       {"application_memory_clock=1593 default_memory_clock=2619", "settings-reduced",
        "memory clock is 1593 MHz"},
       {"0.ecc=0 default_ecc=1", "ecc-disabled", "neither corrected nor counted"},
       {"0.ecc=0 default_ecc=0 application_clock=1410 default_clock=1095", "", ""},
       {"application_clock=!26 default_clock=!26", "", ""}}));
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100-80gb-hbm3__590.48.01 idle", changes).empty(), kNoCaptures);
  INFO(changes);
  Strings remarks = finding_ids(machine.report("check --level passive --strict"), Severity::info);
  std::erase(remarks, "opencl-no-drivers");
  CHECK(join(remarks, " ") == id);
  const Report expected =
      machine.report("check --level passive --expect-stock", id.empty() ? 0 : 1);
  if (id.empty()) return;
  CHECK(contains(finding(expected, id).evidence.at(0), evidence));
  CHECK(expected.action() == Action::fix_software);
}

TEST_CASE("a setting that the driver refuses to give is not stock") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100-80gb-hbm3__590.48.01 idle",
                      GENERATE("0.default_power_limit=!4", "0.ecc=!999"))
                   .empty(),
              kNoCaptures);
  const Report report = machine.report("check --level passive --expect-stock", 1);
  CHECK(contains(finding(report, "expectation-failed").evidence.at(0), "returned NVML_ERROR_"));
}

TEST_CASE("every captured NVIDIA machine is read as nvidia-smi read it, and raises no alarm") {
  const std::string name = GENERATE(
      "t4", "l40s", "h100", "b200", "gb200", "h100-80gb-hbm3__590.48.01 idle",
      "h100-80gb-hbm3__590.48.01 load", "h100-mig__590.48.01 idle", "h100-mig__590.48.01 load",
      "geforce-rtx-4080-super__595.71.05 idle", "geforce-rtx-4080-super__595.71.05 load");
  const Machine machine;
  const std::vector<CapturedGpu> gpus = replay(machine, name);
  SKIP_UNLESS(!gpus.empty(), kNoCaptures);
  const Report shown = machine.report("show --api nvml"),
               checked = machine.report("check --level passive --strict --expect-stock");
  for (const char* listing : {"list", "top"}) CHECK(machine.report(listing).findings.empty());
  for (size_t i = 0; i < gpus.size(); ++i) {
    std::map<std::string, Json> read;
    for (const Property& property : shown.devices.at(i).find_api(Api::nvml)->properties)
      read[replace_all(property.name, "nvmlDeviceGet", "")] =
          property.value.is_boolean() ? Json(property.value ? 1 : 0) : property.value;
    int compared = 0;
    for (const CapturedValue& which : kCapturedValues) {
      INFO(name << ", GPU " << i << ", " << which.setting);
      if (which.property) CHECK(read.at(which.property) == captured(gpus[i], which));
      compared += captured(gpus[i], which).is_null() ? 0 : 1;
    }
    CHECK(compared >= 24);
    CHECK(read.at("NVML_FI_DEV_GET_GPU_RECOVERY_ACTION") == "NVML_GPU_RECOVERY_ACTION_NONE");
    CHECK(Json(shown.devices.at(i).serial) == read.at("Serial"));
    const Json metrics = result(checked, "check.passive", checked.devices.at(i).index).metrics;
    CHECK(metrics.at("temperature_celsius") == read.at("Temperature"));
    CHECK(metrics.value("memory_temperature_celsius", Json()) ==
          read.at("NVML_FI_DEV_MEMORY_TEMP"));
    CHECK(metrics.at("pcie_replays") == read.at("PcieReplayCounter"));
    CHECK(metrics.at("thermal_margin_celsius") > 10);
  }
  for (const Check& check : checked.checks) {
    INFO(name << ", " << check.name << ": " << check.detail);
    if (check.device && check.name != "reachable") CHECK(check.state != CheckState::unknown);
  }
}

TEST_CASE("the new readings of a real GPU are those of nvidia-smi", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu() && installed("nvidia-smi"), "no NVIDIA GPU");
  const CapturedGpu gpu = read_xml_capture(machine.shell("nvidia-smi -q -x").out).at(0);
  const Properties read =
      machine.report("show -d nvml:0").devices.at(0).find_api(Api::nvml)->properties;
  // These move between two readings, or are sums of what nvidia-smi gives in parts.
  const Strings moving = {"memory",         "memory_used",  "generation",     "power",
                          "clock",          "memory_clock", "power_cap_time", "slowdown",
                          "corrected_ever", "nvlinks"};
  for (const CapturedValue& which : kCapturedValues) {
    if (!which.property || std::ranges::count(moving, which.setting) > 0) continue;
    const auto found = std::ranges::find_if(read, [&which](const Property& one) {
      return replace_all(one.name, "nvmlDeviceGet", "") == which.property;
    });
    const Json ours = found->value.is_boolean() ? Json(found->value ? 1 : 0) : found->value,
               theirs = captured(gpu, which);
    INFO(which.setting << ": " << dump(ours) << " against " << dump(theirs));
    const bool of_heat =
        contains(which.setting, "temperature") || which.setting == std::string("margin");
    CHECK(
        (ours == theirs || (of_heat && std::abs(ours.get<double>() - theirs.get<double>()) <= 3)));
  }
}

}  // namespace gpuinfo::test
