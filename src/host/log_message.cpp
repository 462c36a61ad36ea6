#include "host/log_message.hpp"

#include <algorithm>
#include <span>

#include "base/pci_address.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

using LogKind = LogEvent::Kind;

struct Phrase {
  std::string_view text;
  LogKind kind;
};

// The first phrase that a message has decides.
constexpr Phrase kAmdPhrases[] = {{" timeout, ", LogKind::hang},
                                  {"page fault (src_id:", LogKind::page_fault},
                                  {"uncorrectable hardware error", LogKind::ras_error},
                                  {"RAS poison consumption", LogKind::ras_error},
                                  {"exceed threshold", LogKind::bad_pages},
                                  {"reaches threshold", LogKind::bad_pages},
                                  {"CTF) detected", LogKind::overheated},
                                  {"thermal throttling temperature reached", LogKind::throttled},
                                  {"GPU is throttled", LogKind::throttled},
                                  {"Fatal error during GPU init", LogKind::init_failed},
                                  {"device lost from bus", LogKind::off_bus},
                                  {"GPU reset succeeded", LogKind::reset_done},
                                  {"GPU reset end with ret", LogKind::reset_failed},
                                  {"GPU Recovery Failed", LogKind::reset_failed},
                                  {"GPU reset begin", LogKind::hang},
                                  {"failed to respond to msg", LogKind::hang},
                                  {"queue preemption time out", LogKind::hang},
                                  {"VRAM is lost", LogKind::hang}};
constexpr Phrase kIntelPhrases[] = {{"Failed to initialize GPU", LogKind::init_failed},
                                    {"Device initialization failed", LogKind::init_failed},
                                    {": probe with driver ", LogKind::init_failed},
                                    {": reset failed (", LogKind::reset_failed},
                                    {": reset started", LogKind::hang},
                                    {"declaring it wedged", LogKind::reset_failed},
                                    {"as wedged", LogKind::reset_failed},
                                    {"Failed to reset chip", LogKind::reset_failed},
                                    {"GPU HANG: ecode", LogKind::hang},
                                    {"] Resetting ", LogKind::hang},
                                    {": Resetting chip for", LogKind::hang},
                                    {"Engine reset:", LogKind::hang},
                                    {"Timedout job:", LogKind::hang}};
constexpr std::pair<std::string_view, Refusal> kRefusals[] = {
    {"Legacy drivers", Refusal::legacy_gpu},
    {"System Processor (GSP)", Refusal::needs_proprietary_module},
    {"NVIDIA open kernel modules", Refusal::needs_open_module},
    {" driver release", Refusal::needs_newer_driver},
    {"M @ 0x", Refusal::bar_unassigned},
    {"is not responding to commands", Refusal::no_answer}};

std::string_view text_after(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

std::optional<int> leading_number(std::string_view text, int base = 10) {
  int number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<std::string> leading_address(std::string_view text) {
  if (text.starts_with("PCI:")) text.remove_prefix(4);
  size_t end = 0, colons = 0;
  while (
      end < text.size() && end < 16 &&
      (std::isxdigit(static_cast<unsigned char>(text[end])) || (text[end] == ':' && ++colons <= 2)))
    ++end;
  if (colons < 2 || end < 10) return std::nullopt;
  const bool has_function = end + 1 < text.size() && text[end] == '.';
  return std::string(text.substr(0, end)).append(has_function ? text.substr(end, 2) : ".0");
}

/// From "PCI:0000:3b:00): 79, pid=…", which is how both Xid and SXid lines continue.
std::optional<LogEvent> parse_numbered(LogKind kind, std::string_view text) {
  std::string_view rest = text_after(text, "): ");
  const auto number = leading_number(rest);
  if (!number) return std::nullopt;
  LogEvent event{kind, *number, leading_address(text)};
  // Skip the program's name, which could contain any word.
  if (const auto name = text_after(rest.substr(0, 40), ", name="); !name.empty())
    rest = text_after(rest.substr(static_cast<size_t>(name.data() - rest.data())), ",");
  if (const size_t word = rest.find("atal"); word != std::string_view::npos) {
    const std::string_view before = rest.substr(0, word);
    if (before.ends_with(" F")) event.fatal = true;
    if (before.ends_with(" Nonf") || before.ends_with(" Non-f")) event.fatal = false;
  }
  return event;
}

std::optional<LogEvent> parse_xid(std::string_view text) {
  auto event = parse_numbered(LogKind::xid, text);
  if (!event || event->number != kXidRecoveryAction) return event;
  const auto from = leading_number(text_after(text, "changed from 0x"), 16),
             to = leading_number(text_after(text, ") to 0x"), 16);
  if (!from || !to) return event;
  event->recovery = recovery_of(*to == 0 ? *from : *to);
  if (*to == 0) event->kind = LogKind::reset_done;
  return event;
}

std::optional<LogEvent> parse_pcie_error(std::string_view message, LogEvent event) {
  // An error that the firmware handled first has no severity, but only an uncorrected one has this.
  if (contains(message, "aer_uncor_severity")) {
    event.kind = LogKind::pcie_uncorrected;
    return event;
  }
  std::string_view severity = text_after(message, "PCIe Bus Error: severity=");
  const bool from_port = severity.empty();
  if (from_port) {
    // The root port names the device that had the error. Its own line may be lost with the link.
    severity = text_after(message, "AER: ");
    const std::string_view source = text_after(severity, " received");
    event.pci_address = leading_address(source.substr(source.rfind(' ') + 1));
    event.vendor.reset();
    if (!event.pci_address) return std::nullopt;
  }
  if (contains(severity, "(Fatal)")) {
    event.kind = LogKind::pcie_fatal;
  } else if (contains(severity, "(Non-Fatal)")) {
    event.kind = LogKind::pcie_uncorrected;
  } else if (!from_port && severity.starts_with("Correct")) {
    event.kind = LogKind::pcie_corrected;
  } else {
    return std::nullopt;
  }
  return event;
}

std::optional<LogEvent> parse_iommu_fault(std::string_view message, LogEvent event) {
  for (const char* mark : {"] Request device [", "IO_PAGE_FAULT device="}) {
    const std::string_view named = text_after(message, mark);
    if (!named.empty())
      event.pci_address = parse_pci_address(named.substr(0, named.find_first_of("] ")));
  }
  event.kind = LogKind::iommu_fault;
  return event.pci_address ? std::optional(event) : std::nullopt;
}

std::optional<LogEvent> match_phrase(std::string_view message, std::span<const Phrase> phrases,
                                     LogEvent event) {
  const auto found = std::ranges::find_if(
      phrases, [message](const Phrase& phrase) { return contains(message, phrase.text); });
  if (found == phrases.end()) return std::nullopt;
  event.kind = found->kind;
  return event;
}

std::optional<LogEvent> parse_amd(std::string_view message, LogEvent event) {
  if (contains(message, "skipped device") || contains(message, "NOT added due to errors"))
    return LogEvent{.kind = LogKind::kfd_skipped, .vendor = Vendor::amd};
  if (const auto outcome = text_after(text_after(message, "GPU reset("), ") "); !outcome.empty()) {
    event.kind = outcome.starts_with("failed") ? LogKind::reset_failed : LogKind::reset_done;
    return event;
  }
  auto match = match_phrase(message, kAmdPhrases, std::move(event));
  if (!match) return match;
  // Displays have timeouts too, and the driver also logs error counts of 0.
  const bool harmless = (contains(message, " timeout, ") && !contains(message, " ring ")) ||
                        contains(message, " 0 uncorrectable") ||
                        contains(message, " 0 new uncorrectable") || message.ends_with("ret = 0");
  return harmless ? std::nullopt : match;
}

std::optional<Vendor> vendor_of_driver(std::string_view driver) {
  if (driver == "nvidia" || driver == "nouveau") return Vendor::nvidia;
  if (driver == "amdgpu" || driver == "amdgpu:" || driver == "kfd") return Vendor::amd;
  return driver == "i915" || driver == "xe" ? std::optional(Vendor::intel) : std::nullopt;
}

}  // namespace

std::optional<LogEvent> LogMessageParser::parse_nvidia(std::string_view message) {
  // Newer drivers put "GPU3 " before the messages about one GPU.
  if (message.starts_with("GPU") && leading_number(message.substr(3)))
    message = text_after(message, " ");
  if (message.starts_with("RmInitAdapter failed")) return LogEvent{LogKind::init_failed};
  if (message.starts_with("Xid (")) return parse_xid(message.substr(5));
  // The driver then asks for a reboot on every GPU, which is what Xid 154 reports.
  if (message.starts_with("nvGpuOpsReportFatalError: uvm encountered global fatal error") ||
      message.starts_with("uvm encountered global fatal error"))
    return LogEvent{
        .kind = LogKind::xid, .number = kXidRecoveryAction, .recovery = Recovery::reboot};
  if (message.starts_with("loading NVIDIA")) return LogEvent{LogKind::driver_loaded};
  if ((message.starts_with("knvlinkUpdatePostRxDetectLinkMask") ||
       message.starts_with("knvlinkDiscoverPostRxDetLinks")) &&
      contains(message, "ailed"))
    return LogEvent{LogKind::nvlink_failed};
  if (const auto address =
          message.starts_with("GPU ")
              ? leading_address(message.substr(message.starts_with("GPU at ") ? 7 : 4))
              : std::nullopt) {
    if (contains(message, "fallen off the bus"))
      return LogEvent{LogKind::xid, kXidOffTheBus, address};
    LogEvent event{.kind = LogKind::init_failed, .pci_address = address};
    // The first of the three codes is the step that failed. The firmware's steps start at 0x60.
    const auto step = leading_number(text_after(message, "RmInitAdapter failed! (0x"), 16);
    if (step >= 0x60 && step < 0x70) event.refusal = Refusal::firmware;
    if (contains(message, "necessary power cables")) event.refusal = Refusal::no_power;
    if (event.refusal != Refusal::unknown || contains(message, "RmInitAdapter failed"))
      return event;
  }

  constexpr size_t kLongestParagraph = 400;
  if (message.starts_with("The NVIDIA ") || message.starts_with("This PCI I/O region")) {
    paragraph_ = text_.substr(0, kLongestParagraph);
  } else if (!paragraph_.empty() && paragraph_.size() < kLongestParagraph) {
    paragraph_.append(" ").append(trim(message.substr(0, kLongestParagraph)));
  } else {
    return std::nullopt;
  }
  for (const auto& [phrase, refusal] : kRefusals) {
    if (!contains(paragraph_, phrase)) continue;
    const auto address = leading_address(
        text_after(paragraph_, refusal == Refusal::bar_unassigned ? "(PCI:" : "The NVIDIA GPU "));
    const int branch = leading_number(text_after(paragraph_, "through the NVIDIA ")).value_or(0);
    text_ = finished_ = std::exchange(paragraph_, {});
    return LogEvent{
        .kind = LogKind::init_failed, .number = branch, .pci_address = address, .refusal = refusal};
  }
  return std::nullopt;
}

std::optional<LogEvent> LogMessageParser::parse(std::string_view message) {
  text_ = message;
  recognised_ = true;
  if (message.starts_with("NVRM: ")) return parse_nvidia(message.substr(6));
  if (message.starts_with("Linux version ")) return LogEvent{LogKind::booted};
  if (message.starts_with("nvidia-nvswitch")) {
    const auto event = parse_numbered(LogKind::sxid, text_after(message, "SXid ("));
    // The lines that follow an SXid repeat its number, with registers.
    return event && event->fatal ? event : std::nullopt;
  }
  // Most messages start with a driver's name and a device's address.
  const std::string_view driver = message.substr(0, message.find(' '));
  LogEvent event{
      .pci_address = leading_address(message.substr(std::min(driver.size() + 1, message.size()))),
      .vendor = vendor_of_driver(driver)};
  if (driver.starts_with("[drm") &&
      (contains(message, "amdgpu") || contains(message, "VRAM is lost")))
    event.vendor = Vendor::amd;
  recognised_ = event.pci_address || event.vendor;
  if (event.pci_address && (contains(message, "AER: ") || contains(message, "PCIe Bus Error") ||
                            contains(message, "aer_uncor")))
    return parse_pcie_error(message, std::move(event));
  if (driver == "DMAR:" ||
      ((recognised_ || driver == "AMD-Vi:") && contains(message, "[IO_PAGE_FAULT ")))
    return parse_iommu_fault(message, std::move(event));
  if (event.vendor == Vendor::amd) return parse_amd(message, std::move(event));
  if (event.vendor == Vendor::intel) return match_phrase(message, kIntelPhrases, std::move(event));
  return std::nullopt;
}

}  // namespace gpuinfo
