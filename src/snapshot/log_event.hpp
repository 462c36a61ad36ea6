#pragma once

#include "snapshot/sensors.hpp"
#include "snapshot/system.hpp"

namespace gpuinfo {

/// Why a kernel driver would not take a GPU.
enum class Refusal {
  unknown,
  firmware,
  legacy_gpu,
  needs_proprietary_module,
  needs_open_module,
  needs_newer_driver,
  bar_unassigned,
  no_answer,
  no_power
};
GPUINFO_ENUM_NAMES(Refusal, "unknown", "firmware", "legacy-gpu", "needs-proprietary-module",
                   "needs-open-module", "needs-newer-driver", "bar-unassigned", "no-answer",
                   "no-power")

/// The latest of the kernel log's lines that say one thing about one device.
struct LogEvent {
  enum class Kind {
    xid,
    init_failed,
    kfd_skipped,
    sxid,
    nvlink_failed,
    pcie_corrected,
    pcie_burst,  ///< Corrected errors, at a higher rate than on a healthy link.
    pcie_uncorrected,
    pcie_fatal,
    hang,
    reset_failed,
    off_bus,
    ras_error,
    bad_pages,
    overheated,
    throttled,
    page_fault,
    iommu_fault,  ///< Intel's IOMMU names no PCI domain, so its address has 0000.
    // These only end other events, and are not kept.
    reset_done,
    driver_loaded,
    booted
  };

  Kind kind = Kind::xid;
  int number = 0;  ///< Of an Xid or SXid, or the branch of a legacy driver.
  std::optional<std::string> pci_address;
  double age_seconds = 0;  ///< At the start of the run, so below 0 for what happened during it.
  std::string line;
  std::optional<Vendor> vendor = Vendor::nvidia;  ///< Whose driver holds the device.
  std::optional<bool> fatal;                      ///< Where the line says so.
  std::optional<Recovery> recovery;               ///< Of Xid 154.
  Refusal refusal = Refusal::unknown;
  uint64_t count = 1;
  std::string stamp;                    ///< The time, as a saved log writes it.
  std::optional<std::string> ended_by;  ///< The later event which shows that this fault is over.
  GPUINFO_JSON(LogEvent, kind, number, pci_address, age_seconds, line, vendor, fatal, recovery,
               refusal, count, stamp, ended_by)

  /// Equal for events that say the same about the same device.
  auto key() const { return std::tuple(kind, number, fatal, recovery, refusal, pci_address); }
  bool is_pcie_error() const { return kind >= Kind::pcie_corrected && kind <= Kind::pcie_fatal; }
  /// Whether it reports a fault that can take the GPU at its address out of use.
  bool is_failure() const;
};
GPUINFO_ENUM_NAMES(LogEvent::Kind, "xid", "init-failed", "kfd-skipped", "sxid", "nvlink-failed",
                   "pcie-corrected", "pcie-burst", "pcie-uncorrected", "pcie-fatal", "hang",
                   "reset-failed", "off-bus", "ras-error", "bad-pages", "overheated", "throttled",
                   "page-fault", "iommu-fault", "reset-done", "driver-loaded", "booted")

/// What `doctor --log` read.
struct SavedLog {
  uint64_t kernel_lines = 0;
  std::vector<LogEvent> events;
  bool overflowed = false;  ///< It has more kinds of event than are kept.
};

}  // namespace gpuinfo
