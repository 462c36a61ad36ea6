// The kernel log in each of its forms, from the line to the verdict.
#include <random>

#include "diagnosis/saved_log.hpp"
#include "host/log_digest.hpp"
#include "report/xid_catalog.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

SavedLog digest_of(const Strings& lines) {
  LogDigest digest;
  for (const std::string& line : lines) digest.add_line(line);
  return digest.finish();
}

Report log_verdict(const Strings& lines) { return judge_saved_log(digest_of(lines)); }

const std::string kXid = "NVRM: Xid (PCI:0000:3b:00): ", kAmd = "amdgpu 0000:3b:00.0: amdgpu: ",
                  kRefused = "NVRM: The NVIDIA GPU 0000:3b:00.0";

}  // namespace

TEST_CASE("a kernel line is found behind the prefix of each tool") {
  const std::string prefix = GENERATE(
      "", "4,1234,5678901,-;", "4,1,2,-,caller=T1;", "[   12.345678] ", "<4>[   12.345678] ",
      "kern  :warn  : [   12.345678] ", "[   12.345678 <    0.000010>] ",
      "[Sun Feb 23 16:24:18 2025] ", "[So Feb 23 16:24:18 2025] ", "[Feb23 16:24] ",
      "[  12.345678] [ T1234] ", "[  12.345678][    C3] ",
      "Feb  3 16:24:18 n kernel: [ 1.000000][ T7] ", "[<    0.000012>] ", "[févr.23 16:24] ",
      "2025-02-23T16:24:18,123456+0000 ", "1740327858.123456 n kernel: ", "node7: [   12.345678] ",
      "dmesg.txt:17:[   12.345678] ",
      "17:Feb  3 16:24:18 n kernel: ", "    MESSAGE=", "dmesg.txt:", "[  +0.000010] ",
      "2025-02-23T16:24:18,123456+01:00 ",
      "Feb  3 16:24:18 node7 kernel: ", "Feb 23 16:24:18 kernel-ci kernel: [1234.567890] ",
      "2025-02-23T16:24:18.123456+00:00 node7 kernel: ", "[   12.345678] node7 kernel: ",
      "Sun 2025-02-23 16:24:18 UTC node7 kernel: ",
      "/var/log/kern.log:Feb 23 16:24:18 node7 kernel: ",
      "Feb 23 16:24:18 node7 kern.warn kernel: ", "<4>1 2025-02-23T16:24:18Z node7 kernel - - - ",
      R"({"_TRANSPORT":"kernel","MESSAGE":")");
  INFO(prefix);
  const SavedLog log = digest_of({prefix + kXid + "79, GPU has fallen off the bus."});
  REQUIRE(log.events.size() == 1);
  CHECK(log.events[0].number == 79);
  CHECK(log.events[0].pci_address == "0000:3b:00.0");
  CHECK(log.events[0].line == kXid + "79, GPU has fallen off the bus.");
  CHECK(digest_of({prefix + "eth0: link is up"}).kernel_lines ==
        (prefix.empty() || prefix.ends_with('=') || prefix.ends_with(':') ? 0 : 1));
}

TEST_CASE("another program's line is not the kernel's, even where it quotes one") {
  const std::string line = GENERATE("Feb 23 16:24:18 node7 sudo: root : COMMAND=/bin/grep kernel: ",
                                    "[    12.345] (II) ", "[Sun Feb 23 16:24:18 2025] [error] ");
  const SavedLog log = digest_of({line + kXid + "79, GPU has fallen off the bus."});
  CHECK(log.kernel_lines == 0);
  CHECK(log.events.empty());
}

TEST_CASE("each kind of line gives its finding and its action") {
  using enum Severity;
  using enum Action;
  const auto [lines, id, severity, action] = GENERATE(table<std::string, std::string, Severity,
                                                            Action>(
      {{kXid + "31, pid=1, name=a, Fatal b, MMU Fault", "xid-error", info, none},
       {kXid + "143, Error status 0x65", "xid-error", error, reset},
       {kXid + "999, news", "xid-error", warning, inspect},
       {kXid + "999, Fatal news", "xid-error", error, reset},
       {kXid + "149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 00", "xid-error", error, reset},
       {kXid + "145, pid=1, name=x Fatal y, RLW_SRC_TRACK Nonfatal XC0 i0 Link 00", "xid-error",
        info, none},
       {kXid + "154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)",
        "xid-error", error, reboot},
       {kXid + "154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)", "xid-error",
        warning, restart_application},
       {"NVRM: Xid (PCI:0000:3b:00 GPU-I:01 GPU-CI:00): 95, pid=1, Uncontained", "xid-error", error,
        reset},
       {"NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.", "xid-error", error, reboot},
       {"NVRM: nvGpuOpsReportFatalError: uvm encountered global fatal error 0x60, requiring os "
        "reboot to recover.",
        "xid-error", error, reboot},
       {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up\n"
        "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Severity 1 Engine instance 30",
        "sxid-error", error, reset},
       {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 22003, Fatal, Minion Halt", "sxid-error", error,
        reboot},
       {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress", "sxid-error",
        info, none},
       {"NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!",
        "nvlink-down", error, reset},
       {"NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x65:1792)", "gpu-init-failed", error,
        reboot},
       {"NVRM: GPU 0000:3b:00.0: GPU does not have the necessary power cables connected.\n"
        "NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x24:0x1c:1211)",
        "gpu-init-failed", error, inspect},
       {kRefused + "\n     NVRM: (PCI ID: 10de:2330) installed in this system has\n     NVRM: "
                   "fallen off the bus and is not responding to commands.",
        "gpu-init-failed", error, reboot},
       {kRefused + " (PCI ID: 10de:2b85)#012NVRM: installed in this system requires use of the "
                   "NVIDIA open kernel modules.",
        "gpu-init-failed", error, fix_software},
       {"NVRM: This PCI I/O region assigned to your NVIDIA device is invalid:\\x0aNVRM: BAR1 is 0M "
        "@ 0x0 (PCI:0000:3b:00.0)",
        "gpu-init-failed", error, fix_software},
       {"nvidia 0000:3b:00.0: PCIe Bus Error: severity=Correctable, type=Physical Layer",
        "pcie-errors", info, none},
       {"nvidia 0000:3b:00.0: AER: PCIe Bus Error: severity=Uncorrected (Non-Fatal), "
        "type=Transaction Layer",
        "pcie-errors", warning, inspect},
       {"amdgpu 0000:3b:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Inaccessible",
        "pcie-errors", error, reboot},
       {"pcieport 0000:00:1d.0: AER: Uncorrected (Fatal) error received: 0000:07:00.0",
        "pcie-errors", info, none},
       {kAmd + "ring gfx_0.0.0 timeout, signaled seq=7, emitted seq=9\n" + kAmd +
            "GPU reset(1) succeeded!",
        "gpu-hang", warning, restart_application},
       {"[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring sdma0 timeout, signaled seq=7", "gpu-hang",
        warning, restart_application},
       {kAmd + "MES failed to respond to msg=REMOVE_QUEUE", "gpu-hang", warning,
        restart_application},
       {kAmd + "GPU reset(3) failed\n" + kAmd + "GPU reset end with ret = -110", "gpu-hang", error,
        reboot},
       {kAmd + "[gfxhub] page fault (src_id:0 ring:24 vmid:8 pasid:32770)", "gpu-hang", info, none},
       {kAmd + "2 uncorrectable hardware errors detected in umc block", "ecc-errors", error,
        reboot},
       {kAmd + "RAS records:300 exceed threshold:256", "retired-pages", error, replace},
       {kAmd + "ERROR: GPU over temperature range(SW CTF) detected!", "over-temperature", error,
        inspect},
       {kAmd + "WARN: GPU is throttled, expect performance decrease. HBM.", "throttling", warning,
        inspect},
       {"NVRM: GPU3 knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update", "nvlink-down", error,
        reset},
       {"NVRM: GPU at 0000:3b:00.0 has fallen off the bus.", "xid-error", error, reboot},
       {"NVRM: RmInitAdapter failed! (0x26:0xffff:1093)", "gpu-init-failed", error, inspect},
       {"xe 0000:3b:00.0: probe with driver xe failed with error -110", "gpu-init-failed", error,
        inspect},
       {"xe 0000:3b:00.0: [drm] *ERROR* GT0: reset failed (-ETIMEDOUT)", "gpu-hang", error, reboot},
       {kAmd + "GPU Recovery Failed: -62", "gpu-hang", error, reboot},
       {"nvidia 0000:3b:00.0: AER: aer_uncor_severity: 0x00462030", "pcie-errors", warning,
        inspect},
       {kAmd + "device lost from bus!", "gpu-lost", error, reboot},
       {kAmd + "Fatal error during GPU init", "gpu-init-failed", error, inspect},
       {"i915 0000:3b:00.0: [drm] GPU HANG: ecode 12:1:85dffffb, in app [77]", "gpu-hang", warning,
        restart_application},
       {"i915 0000:3b:00.0: [drm] *ERROR* GT0: Failed to reset chip", "gpu-hang", error, reboot},
       {"xe 0000:3b:00.0: [drm] GT0: Engine reset: engine_class=ccs, logical_mask: 0x1", "gpu-hang",
        warning, restart_application},
       {"xe 0000:3b:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:3b:00.0 as wedged.",
        "gpu-hang", error, reboot}}));
  INFO(lines);
  const Report report = log_verdict(split(lines, "\n"));
  REQUIRE(finding_ids(report, info) == Strings{id});
  CHECK(report.findings[0].severity == severity);
  CHECK(name_of(report.findings[0].action) == name_of(action));
  CHECK(report.findings[0].pci_address.has_value() == contains(lines, "0000:3b:00"));
}

TEST_CASE("what drivers log on a healthy machine is no event") {
  CHECK(digest_of({"NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.105.08",
                   "NVRM: GPU at PCI:0000:3b:00: GPU-0000", "nvidia-nvswitch2: open (major=510)",
                   "pcieport 0000:00:03.1: AER: enabled with IRQ 27",
                   kAmd + "0 uncorrectable hardware errors detected in umc block",
                   kAmd + "ring gfx_0.0.0 uses VM inv eng 0 on hub 0",
                   kAmd + "GPU reset end with ret = 0",
                   "i915 0000:00:02.0: [drm] Finished loading DMC firmware",
                   "kfd kfd: amdgpu: added device 1002:744c",
                   "xe 0000:03:00.0: [drm] Small BAR device"})
            .events.empty());
}

TEST_CASE("every Xid that NVIDIA's catalogue asks to reset for is an error or asks for a reset") {
  for (const int number :
       {46, 48, 62, 64, 74, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158})
    CHECK(xid_meaning(number).action == Action::reset);
  int known = 0;
  for (int number = 0; number < 300; ++number) known += is_known_xid(number) ? 1 : 0;
  CHECK(known >= 108);
}

TEST_CASE("what the log shows to be over is history, and only that") {
  const std::string fault = kXid + "119, Timeout", boot = "[0.000000] Linux version 6.8.0",
                    none = kXid + "154, GPU recovery action changed from ";
  const auto [lines, over] = GENERATE_REF(table<Strings, bool>(
      {{{fault, boot}, true},
       {{fault, "NVRM: loading NVIDIA UNIX x86_64 Kernel Module"}, true},
       {{fault, none + "0x1 (GPU Reset Required) to 0x0 (None)"}, true},
       {{kAmd + "GPU reset(1) failed", kAmd + "GPU reset(2) succeeded!"}, true},
       {{"Dec 31 23:59:00 n kernel: " + fault, "Jan  1 00:02:00 n kernel: " + boot}, true},
       {{"2025-01-10T16:24:18+00:00 n kernel: " + fault,
         "2025-09-23T17:00:00+00:00 n kernel: " + boot},
        true},
       {{"Feb 20 10:00:00 n kernel: " + boot, "Feb 20 09:00:00 n kernel: " + fault}, true},
       {{"Feb 20 09:00:00 n kernel: " + fault, "Feb 20 10:00:00 localhost kernel: " + boot}, true},
       {{kRefused + " requires use of the NVIDIA open kernel modules.",
         "NVRM: loading NVIDIA UNIX Open"},
        true},
       {{"NVRM: The NVIDIA GPU is supported through the NVIDIA 470.xx Legacy drivers",
         "NVRM: loading NVIDIA UNIX"},
        false},
       {{fault, "Linux version 6.8.0 (as /proc/version has it)"}, false},
       {{"Feb 20 09:00:00 gpu1 kernel: " + fault, "Feb 20 10:00:00 login2 kernel: " + boot}, false},
       {{"gpu1: [9.000000] " + fault, "gpu2: " + boot, "gpu2: [1.000000] a", "gpu2: [2.000000] b"},
        false},
       {{"1740327858.123456 n kernel: " + fault, "1740320000.000000 n kernel: " + boot}, false},
       {{"[100.000000] n kernel: " + fault, "[5.000000] n kernel: a", boot}, false},
       {{"Feb 23 16:00:00 n kernel: " + fault, "Feb 10 16:00:00 n kernel: " + fault,
         "Feb 11 10:00:00 n kernel: " + boot},
        false},
       {{"Feb 20 17:00:00 n kernel: " + boot, "Feb 20 09:00:00 n kernel: a",
         "Feb 20 09:10:00 n kernel: b", "Feb 20 10:00:00 n kernel: " + fault},
        false},
       {{boot, fault}, false},
       {{"Jan 10 08:00:00 n kernel: " + boot, "Aug 20 10:00:00 n kernel: " + fault}, false},
       {{"n1: " + boot, "n1: [900.000000] " + fault, "n2: [11.000000] a", "n3: [10.000000] a"},
        false},
       {{"n1.txt:[1.000000] a", "n1.txt:[900.000000] " + fault, "n2.txt:" + boot}, false},
       {{"Feb 10 08:00:00 n1 kernel: " + fault, "Feb 10 09:00:00 localhost kernel: " + boot,
         "Feb 10 09:00:09 n2 kernel: a"},
        false},
       {{"2025-01-01T08:00:00+00:00 n kernel: " + boot, "1739174400.000000 n kernel: " + fault},
        false},
       {{"[1.000000] a", "[900.000000] " + fault, "Feb 10 09:00:00 n kernel: " + boot}, false},
       {{"Feb 10 08:00:00 n kernel: " + fault, "Feb 10 09:00:00 n kernel: " + boot,
         "[900.000000] " + fault},
        false},
       {{fault, boot, fault}, false},
       {{fault, none + "0x3 (Drain P2P) to 0x0 (None)"}, false},
       {{fault,
         "NVRM: Xid (PCI:0000:5e:00): 154, GPU recovery action changed from 0x1 (x) to 0x0 (None)"},
        false},
       {{kAmd + "1 uncorrectable hardware errors detected", kAmd + "GPU reset(2) succeeded!"},
        false},
       {{"Feb 23 16:00:00 n kernel: " + fault, "Feb 20 09:00:00 n kernel: " + boot}, false}}));
  INFO(join(lines, "\n"));
  const Report report = log_verdict(lines);
  CHECK(report.verdict() == (over ? Verdict::warn : Verdict::fail));
  CHECK((report.action() == Action::none) == over);
  CHECK(report.findings.size() <= (contains(join(lines, ""), "amdgpu") ? 2 : 1));
}

TEST_CASE("only a later line of the same machine resolves a fault") {
  const std::string xid = kXid + "79, gone", load = "NVRM: loading NVIDIA UNIX",
                    fault = "[5000.000000] " + xid, boot = "[0.000000] Linux version 6.8.0",
                    first_load = "[10.000000] " + load, reload = "[6000.000000] " + load,
                    at_ten = "Dec 31 10:00:00 ubuntu kernel: " + xid,
                    at_eleven = "Dec 31 11:00:00 ubuntu kernel: " + load, rule = "---------------";
  const auto [lines, over] = GENERATE_REF(table<Strings, bool>(
      {{{"0: " + first_load, "0: " + fault, "1: " + reload}, false},
       {{" 0: " + fault, "10: " + first_load, " 0: " + reload}, true},
       {{"out:7:0: " + fault, "out:8:1: " + reload}, false},
       {{"7:" + fault, "8:" + reload}, true},
       {{"n0: " + at_ten, "n1: " + at_eleven}, false},
       {{"n0: " + at_ten, "n0: " + at_eleven}, true},
       {{"n0: dmesg:" + fault, "n1: dmesg:" + reload}, false},
       {{"n0/syslog:" + at_ten, "n1/syslog:" + at_eleven}, false},
       {{"log/syslog.1:" + at_ten, "log/syslog:" + at_eleven}, true},
       {{rule, "n0", rule, at_ten, rule, "n[1-2] (2)", rule, at_eleven}, false},
       {{rule, "n0", rule, fault, reload, rule, "n1", rule, first_load}, true},
       {{"==> n0/syslog <==", at_ten, "", "==> n1/syslog <==", at_eleven}, false},
       {{"==> n0/dmesg <==", first_load, fault, "==> n1/dmesg <==", boot}, false},
       {{first_load, fault, "n1 | CHANGED | rc=0 >>", boot, first_load}, false},
       {{first_load, fault, "n1", boot, fault, reload}, false},
       {{first_load, fault, "", "--", "    continued", reload}, true},
       {{"Dec 31 10:00:00 localhost kernel: " + xid, "Dec 31 10:30:00 localhost sshd[1]: hello",
         "-- Reboot --", "Dec 31 11:00:00 localhost kernel: " + load},
        true},
       {{"[12.000000] " + load, "[11.000000] " + load, first_load, fault}, false},
       {{boot, "[12.000000] a", "[11.000000] a", "[10.000000] a", "[9.000000] a", fault}, false},
       {{first_load, fault, first_load}, false},
       {{first_load, fault, first_load, reload}, false},
       {{boot, fault, boot, fault, reload}, true}}));
  INFO(join(lines, "\n"));
  CHECK(log_verdict(lines).verdict() == (over ? Verdict::warn : Verdict::fail));
}

TEST_CASE("a fault names its node where the log has several") {
  const std::string fault = "[5.000000] " + kXid + "79, gone";
  CHECK(digest_of({"0: [1.000000] a", "1: " + fault}).events.at(0).stamp == "5.000000 on task 1");
  const SavedLog log = digest_of({"==> n0 <==", fault, "==> n1 <==", fault});
  CHECK(log.events.at(0).stamp == "5.000000 on n0");
  CHECK(log.events.at(1).stamp == "5.000000 on n1");
}

TEST_CASE("a line that rsyslog folded counts as often as it was repeated") {
  const std::string uptime = GENERATE("", "[ 5000.000000] "), xid = kXid + "79, gone";
  const SavedLog log =
      digest_of({"Dec 31 11:00:00 n0 kernel: message repeated 3 times: [ " + uptime + xid + "]"});
  REQUIRE(log.events.size() == 1);
  CHECK(log.events[0].line == xid);
  CHECK(log.events[0].count == 3);
}

TEST_CASE("corrected PCIe errors warn only when they come fast") {
  const int seconds_apart = GENERATE(1, 5);
  Strings lines;
  for (int i = 0; i < 100; ++i)
    lines.push_back(
        "[" + std::to_string(100 + i * seconds_apart) +
        ".000000] nvidia 0000:3b:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer");
  CHECK(log_verdict(lines).verdict() == (seconds_apart == 1 ? Verdict::warn : Verdict::pass));
}

TEST_CASE("errors that are days apart are no burst, and do not explain each other") {
  const std::string corrected = "nvidia 0000:3b:00.0: PCIe Bus Error: severity=Corrected";
  const int form = GENERATE(0, 1, 2, 3);
  Strings lines;
  for (int i = 10; i < 50; ++i) {
    const std::string time = std::to_string(1740000000 + i * 86400);
    lines.push_back(
        std::array<std::string, 4>{
            "", time + ".000000 n kernel: ", "[Feb19 21:" + std::to_string(i) + "] ",
            R"({"__REALTIME_TIMESTAMP":")" + time + R"(000000","_TRANSPORT":"kernel","MESSAGE":")"}
            .at(form) +
        corrected);
  }
  CHECK(log_verdict(lines).verdict() == Verdict::pass);
  const Report report = log_verdict({"Feb 19 16:24:18 n kernel: " + kXid + "31, MMU fault",
                                     "Feb 25 16:24:18 n kernel: " + kXid + "79, gone"});
  CHECK(contains(report.findings.at(0).fix.value(), "compute-sanitizer"));
}

TEST_CASE("no damage to a line crashes the reader, and no noise hides a fault") {
  std::mt19937 random(14);
  const Strings seeds = {
      "[  12.345678] " + kXid + "154, name=x, changed from 0x1 (a) to 0x2",
      "Feb 23 16:24:18 n kernel: " + kRefused + " M @ 0x0 (PCI:",
      "4,1,2,-;pcieport 0000:00:1d.0: AER: (Fatal) error received: 0000:07:00.0",
      "kern  :warn  : [Sun Feb 23 16:24:18 2025] " + kAmd + "GPU reset(1) failed",
      "2025-02-23T16:24:18,123456+01:00 nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 1, Fatal"};
  for (int round = 0; round < 2000; ++round) {
    std::string line = seeds.at(random() % seeds.size());
    line.erase(random() % line.size(), random() % 2 == 0 ? random() % 12 : line.size());
    if (!line.empty()) line.at(random() % line.size()) = static_cast<char>(random());
    if (log_verdict({line, kXid + "79, gone"}).verdict() != Verdict::fail) FAIL(line);
  }
  SUCCEED();
}

TEST_CASE("doctor explains a saved log however it was saved, and looks at nothing else") {
  const Machine machine;
  machine.add_nvidia("at=dlopen do=crash touch=" + machine.path("touched"));
  machine.write("plain", "[    1.000000] usb 1-1: new device\n[    2.000000] " + kXid +
                             "79, GPU has fallen off the bus.");
  const std::string filter =
      GENERATE("cat", R"(sed 's/$/\r/')", R"(tr '\n' '\r')", "iconv -t UTF-16", "iconv -t UTF-16BE",
               R"(sed 's/ /\xc2\xa0/g')", R"(sed 's/^/\x1b[32m/; s/] /] \x1b[0m/')",
               R"({ head -c 200000 /dev/zero | tr '\0' x; echo; head -c 99 /dev/zero; cat; })");
  const Run run = machine.shell(filter + " < plain | gpuinfo doctor --log - --json");
  CHECK(run.code == 1);
  CHECK(finding(run.report(), "xid-error").pci_address == "0000:3b:00.0");
  CHECK(run.report().results.at(0).details.at("remark") == "2 kernel lines read");
  CHECK(machine.read("touched").empty());
}

TEST_CASE("a file that is no kernel log is refused with the cause") {
  const auto [command, cause] = GENERATE(table<std::string, std::string>(
      {{"echo hello > log", "has no kernel lines"},
       {": > log", "is empty"},
       {"cat /proc/version > log", "has no kernel lines"},
       {"mkdir log", "Is a directory"},
       {":", "No such file"},
       {"echo '[1.000000] x' | gzip > log", "zcat log | gpuinfo doctor --log -"}}));
  const Run run = Machine().shell(command + "; gpuinfo doctor --log log");
  CHECK(run.code == 2);
  CHECK(contains(words_of(run), cause));
}

TEST_CASE("the captured logs give what they earn") {
  const Machine machine;
  const std::string folder = capture("kernel-logs", machine.path(""));
  SKIP_UNLESS(!folder.empty(), "GPUINFO_CAPTURES is not set");
  CHECK(machine.report("doctor --log kernel-logs/kmsg.1.log").findings.empty());
  const Report report = machine.report("doctor --log kernel-logs/dmesg-with-xid-119.log", 1);
  REQUIRE(report.findings.size() == 1);
  CHECK(report.summary().starts_with("xid-error at 0000:9b:00.0: Xid 119"));
  CHECK(report.findings[0].evidence.at(1) == "the log has 5 such lines");
  CHECK(report.action() == Action::reset);
}

}  // namespace gpuinfo::test
