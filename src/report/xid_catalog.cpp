// The numbers and the actions follow NVIDIA's Xid catalogue and its fabric manager's guide.
#include "report/xid_catalog.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuinfo {
namespace {

constexpr const char* kSuspectApplication =
    "Run the application under compute-sanitizer. Suspect the GPU only if gpuinfo stress fails "
    "too.";
constexpr const char* kResetGpu =
    "Reset the GPU or reboot. If the error comes back, have the GPU replaced.";
constexpr const char* kUpdateDriver =
    "Reset the GPU or reboot, and update the driver. If the error comes back, send "
    "nvidia-bug-report.sh's output to the vendor.";
constexpr const char* kTellVendor =
    "If the error comes back, send nvidia-bug-report.sh's output to the vendor.";
constexpr const char* kRestartApplication =
    "Restart the application. If the error comes back with other applications, send "
    "nvidia-bug-report.sh's output to the vendor.";
constexpr const char* kSeeOtherXid = "Look for another Xid just before this one.";
constexpr const char* kResetFabric =
    "Stop the jobs, and reset all GPUs and NVSwitches together or reboot. If the error comes back, "
    "have the board inspected.";

constexpr XidMeaning application_fault(const char* meaning) {
  return {Severity::info, Action::none, meaning, kSuspectApplication, true};
}
constexpr XidMeaning notice(const char* meaning, const char* advice = kTellVendor) {
  return {Severity::info, Action::none, meaning, advice};
}
constexpr XidMeaning ends_application(const char* meaning,
                                      const char* advice = kRestartApplication) {
  return {Severity::warning, Action::restart_application, meaning, advice};
}
constexpr XidMeaning suspicious(const char* meaning, const char* advice = kTellVendor) {
  return {Severity::warning, Action::inspect, meaning, advice};
}
constexpr XidMeaning needs_reset(const char* meaning, const char* advice = kResetGpu) {
  return {Severity::error, Action::reset, meaning, advice};
}
constexpr XidMeaning repair_waits(const char* meaning) {
  return {Severity::warning, Action::reset, meaning,
          "Reset the GPU or reboot to complete the repair."};
}

struct XidRow {
  std::vector<int> numbers;
  XidMeaning meaning;
};

const XidMeaning* find_xid(int number) {
  static const std::vector<XidRow> rows = {
      {{8},
       ends_application("the GPU stopped processing, often because a kernel outlasted the watchdog",
                        kSuspectApplication)},
      {{11, 25}, application_fault("an application sent the GPU an invalid command")},
      {{13}, application_fault("a kernel raised an exception, such as an out-of-range access")},
      {{31}, application_fault("a kernel accessed an address that is not mapped")},
      {{32, 80},
       suspicious("commands or data were corrupted on their way to the GPU, often on the PCIe bus",
                  kCheckPower)},
      {{37, 38}, notice("the GPU's firmware had an error, and continued")},
      {{39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135},
       ends_application("a copy engine had an error")},
      {{43}, application_fault("an application's work was stopped after its own fault")},
      {{44}, notice("the graphics engine faulted during a context switch")},
      {{45, 174},
       notice("work was cleaned up after an earlier error or a killed application", kSeeOtherXid)},
      {{46}, needs_reset("the GPU stopped responding", kUpdateDriver)},
      {{48}, needs_reset("memory had a double-bit error")},
      {{54},
       {Severity::error, Action::inspect, "a power cable is not connected to the card",
        kCheckPower}},
      {{60, 68, 82, 83, 84, 86, 88, 89, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 139, 142},
       ends_application("a video, JPEG or optical flow engine had an error")},
      {{61}, needs_reset("an internal microcontroller stopped at a breakpoint", kUpdateDriver)},
      {{62, 169}, needs_reset("an internal microcontroller halted", kUpdateDriver)},
      {{63}, repair_waits("a memory row or page was marked for replacement")},
      {{64}, needs_reset("a memory row or page could not be replaced")},
      {{66, 67}, notice("the driver made an access that the GPU refused")},
      {{69}, application_fault("an application gave the graphics engine an invalid setting")},
      {{74}, needs_reset("an NVLink had an error")},
      {{78},
       {Severity::error, Action::fix_software, "a virtual GPU could not start",
        "Install host and guest drivers that are compatible."}},
      {{79}, {Severity::error, Action::reboot, "the GPU fell off the bus", kCheckPower}},
      {{92},
       suspicious("memory has many single-bit errors",
                  "Test it with: gpuinfo stress --phase memory")},
      {{93}, notice("the InfoROM was written more often than it is designed for")},
      {{94},
       ends_application("an uncorrected memory error was contained to one application",
                        "Restart that application, and reset the GPU when it is idle.")},
      {{95}, needs_reset("an uncorrected memory error could not be contained")},
      {{106, 107}, notice("the management controller sent a test message", "Nothing is wrong.")},
      {{109}, needs_reset("a context switch timed out", kUpdateDriver)},
      {{110}, needs_reset("the GPU's security checks found a fault", kUpdateDriver)},
      {{119}, needs_reset("the GPU's system processor (GSP) did not respond", kUpdateDriver)},
      {{120}, needs_reset("the GPU's system processor (GSP) had an error", kUpdateDriver)},
      {{121}, notice("the link to the Grace CPU corrected an error")},
      {{136}, needs_reset("an NVLink could not be trained", kResetFabric)},
      {{137}, application_fault("a kernel made an access over NVLink that is not permitted")},
      {{140}, needs_reset("memory had an error that the driver could not recover from")},
      {{141}, notice("CUDA's fast path had an error")},
      {{143}, needs_reset("the GPU could not be initialised")},
      {{144, 145, 146, 147, 148, 149, 150},
       suspicious("an NVLink had an error",
                  "The kernel log says whether it was fatal:\ngpuinfo doctor")},
      {{151},
       {Severity::error, Action::reboot, "confidential computing could not change its keys",
        "Restart the virtual machine."}},
      {{152, 153}, notice("the deep learning accelerator faulted or timed out")},
      {{154}, suspicious("the driver's recovery action changed", kSeeOtherXid)},
      {{155},
       needs_reset("an NVLink was taken down, as when its other end is reset", kResetFabric)},
      {{156}, repair_waits("a faulty compute unit was marked for replacement")},
      {{157}, suspicious("a faulty compute unit has no spare to replace it")},
      {{158}, needs_reset("the GPU had a timeout that it cannot recover from")},
      {{159}, ends_application("an access to the CPU's memory failed")},
      {{160}, repair_waits("a memory channel or cache slice was marked for replacement")},
      {{161}, suspicious("a memory channel or cache slice has no spare to replace it")},
      {{162}, notice("power smoothing works again", "Nothing is wrong.")},
      {{163}, notice("power smoothing was switched off", "If it stays off, check the cooling.")},
      {{164, 165},
       notice("the power smoothing circuit is near or at the end of its life",
              "Plan a replacement if the site depends on power smoothing.")},
      {{166, 170}, suspicious("an encrypted NVLink had an error")},
      {{167}, needs_reset("a PCIe request timed out", kCheckPower)},
      {{168}, suspicious("errors in a protected region have reduced the GPU's memory")},
      {{171}, needs_reset("the GPU's DRAM had an uncorrected error")},
      {{172}, needs_reset("the GPU's SRAM had an uncorrected error")},
      {{173}, needs_reset("the link to the Grace CPU failed")},
      {{175}, suspicious("the memory subsystem had an error")},
      {{176}, suspicious("the PCIe link has corrected errors", kCheckPower)}};
  for (const XidRow& row : rows) {
    if (std::ranges::count(row.numbers, number) > 0) return &row.meaning;
  }
  return nullptr;
}

}  // namespace

bool is_known_xid(int number) { return find_xid(number) != nullptr; }

XidMeaning xid_meaning(int number, std::optional<bool> fatal) {
  if (number >= 144 && number <= 150 && fatal)
    return *fatal ? needs_reset("an NVLink had a fatal error", kResetFabric)
                  : notice("an NVLink had an error that was not fatal");
  const XidMeaning* known = find_xid(number);
  const XidMeaning usual = known ? *known
                                 : suspicious("the driver reported an error",
                                              "Look the number up in NVIDIA's Xid catalog.");
  return fatal == true && usual.severity == Severity::warning ? needs_reset(usual.meaning) : usual;
}

XidMeaning sxid_meaning(int number, bool fatal) {
  constexpr int kOverheating = 10004, kNoHeartbeat = 19084, kBrokenConnection = 20012;
  const bool of_whole_switch =
      number == 12020 || number == 22003 || number == 22011 || (number >= 23001 && number <= 23017);
  if (of_whole_switch)
    return {Severity::error, Action::reboot, "an entire NVSwitch failed",
            "Reboot. If the error comes back, have the board inspected."};
  if (fatal) return needs_reset("an NVSwitch had a fatal error", kResetFabric);
  if (number == kOverheating) return suspicious("an NVSwitch is too hot", kCheckCooling);
  if (number == kNoHeartbeat || number == kBrokenConnection)
    return suspicious("a link of an NVSwitch is unreliable");
  return notice("an NVSwitch had an error that was not fatal");
}

Finding xid_finding(int number, std::optional<bool> fatal) {
  const XidMeaning xid = xid_meaning(number, fatal);
  return {.id = FindingId::xid_error,
          .severity = xid.severity,
          .summary = fmt::format("Xid {}: {}", number, xid.meaning),
          .fix = xid.advice,
          .action = xid.action};
}

}  // namespace gpuinfo
