// Rules on why a registered OpenCL driver does not load.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/fixes.hpp"

namespace gpuinfo::rules {
namespace {

using Explanation = std::optional<Finding>;

Finding icd_finding(FindingId id, const IcdFacts& icd, const std::string& summary, Strings evidence,
                    const std::string& fix) {
  if (id != FindingId::icd_malformed)
    evidence.insert(evidence.begin(), icd.entry.origin + " names " + icd.entry.library);
  return {id, Severity::error, std::nullopt, summary, evidence, fix};
}

std::string or_disable(const Snapshot& snapshot, const IcdFacts& icd, const std::string& advice) {
  return advice + ", or stop loading it:" + disable_icd(snapshot.system, icd);
}

std::string escaped_bytes(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes.substr(0, 200)) {
    text += byte == '\n'                  ? "\\n"
            : byte == '\r'                ? "\\r"
            : byte < 0x20 || byte >= 0x7f ? fmt::format("\\x{:02x}", byte)
                                          : std::string(1, static_cast<char>(byte));
  }
  return '"' + text + '"';
}

Explanation malformed(const Snapshot& snapshot, const IcdFacts& icd) {
  const IcdEntry& entry = icd.entry;
  if (!entry.origin.ends_with(".icd")) return std::nullopt;
  if (!entry.contents)
    return icd_finding(FindingId::icd_malformed, icd, base_name(entry.origin) + " cannot be read",
                       {entry.origin + " lacks read permission, is a folder, or is a broken link"},
                       or_disable(snapshot, icd, "Make it readable"));
  const std::string& intended = icd.intended_library;
  if (!intended.empty() && intended == entry.library) return std::nullopt;
  return icd_finding(
      FindingId::icd_malformed, icd,
      base_name(entry.origin) +
          (intended.empty()
               ? " names no library"
               : " has stray bytes, which the loader takes as part of the library's name"),
      {entry.origin + " holds " + escaped_bytes(*entry.contents)},
      intended.empty() ? or_disable(snapshot, icd, "Reinstall its driver")
                       : "Rewrite the file:" +
                             write_icd_file(snapshot.system, entry.origin, intended, icd.writable));
}

Explanation library_missing(const Snapshot& snapshot, const IcdFacts& icd) {
  if (!icd.copies.empty() ||
      !icd.probe.load_error->starts_with(icd.entry.library + ": cannot open"))
    return std::nullopt;
  const bool repointable = icd.elsewhere && icd.entry.contents;
  return icd_finding(FindingId::icd_library_missing, icd,
                     "The OpenCL driver " + base_name(icd.entry.library) +
                         (icd.elsewhere ? " is not where the loader looks" : " is missing"),
                     {*icd.probe.load_error},
                     repointable ? "Point the file at the copy that exists:" +
                                       write_icd_file(snapshot.system, icd.entry.origin,
                                                      *icd.elsewhere, icd.writable)
                                 : or_disable(snapshot, icd, "Reinstall that driver"));
}

Explanation wrong_architecture(const Snapshot& snapshot, const IcdFacts& icd) {
  if (icd.copies.empty() || !icd.copies.front().elf || icd.copies.front().elf->native)
    return std::nullopt;
  // Distributions register a 32-bit twin on purpose, and each kind of program skips the other's.
  Finding finding = icd_finding(
      FindingId::icd_wrong_architecture, icd,
      "The OpenCL driver " + base_name(icd.entry.library) + " is for another architecture",
      {icd.copies.front().path + " is " + icd.copies.front().elf->architecture},
      or_disable(snapshot, icd, "Install the build for this machine"));
  const auto twin = [&icd](const IcdFacts& other) {
    return other.probe.path &&
           replace_all(base_name(other.entry.library), "64", "32") == base_name(icd.entry.library);
  };
  if (std::ranges::any_of(snapshot.setup.icds, twin)) finding.make_info();
  return finding;
}

Explanation dependency_missing(const Snapshot& snapshot, const IcdFacts& icd) {
  const std::string& error = *icd.probe.load_error;
  const size_t end = error.find(": cannot open shared object file: No such");
  if (end == std::string::npos) return std::nullopt;
  const std::string gone = error.substr(0, end);
  return icd_finding(FindingId::icd_dependency_missing, icd,
                     fmt::format("The OpenCL driver {} needs {}, which is missing",
                                 base_name(icd.entry.library), gone),
                     {error}, or_disable(snapshot, icd, "Install the package that has " + gone));
}

Explanation dependency_mismatch(const Snapshot& snapshot, const IcdFacts& icd) {
  // Symbols are bound lazily, so a missing function kills the probe instead of failing to load.
  const Strings printed = split(icd.probe.outcome.output, "\n");
  const std::string error = icd.probe.load_error.value_or(printed.empty() ? "" : printed.back());
  if (!contains(error, "undefined symbol") && !contains(error, ": version `")) return std::nullopt;
  Strings suspects = icd.overridden_dependencies;
  if (contains(error, ": version `")) suspects = {error.substr(0, error.find(": version `"))};
  Strings evidence = {valid_utf8(error)};
  for (const std::string& path : suspects)
    evidence.push_back("the copy that was loaded is " + path);
  const bool by_variable =
      !suspects.empty() && contains(snapshot.system.variable("LD_LIBRARY_PATH").value_or(""),
                                    parent_folder(suspects.front()));
  return icd_finding(
      FindingId::icd_dependency_mismatch, icd,
      "A library that the OpenCL driver " + base_name(icd.entry.library) + " needs is too old",
      evidence,
      by_variable ? "Remove the old copy's folder from the library path. With conda, you can "
                    "update its libstdcxx instead:" +
                        drop_from_library_path(snapshot.system, suspects.front())
                  : or_disable(snapshot, icd, "Update that library"));
}

Explanation invalid(const Snapshot& snapshot, const IcdFacts& icd) {
  if (!icd.is_loader && !icd.probe.load_error && !icd.probe.failed_with(kMissingSymbol))
    return std::nullopt;
  return icd_finding(
      FindingId::icd_invalid, icd,
      base_name(icd.entry.library) +
          (icd.is_loader ? " is itself a loader, not a driver" : " is not an OpenCL driver"),
      {icd.is_loader ? "it reads OCL_ICD_VENDORS, as only loaders do"
                     : icd.probe.load_error.value_or("it has no clIcdGetPlatformIDsKHR")},
      or_disable(snapshot, icd, "Register the vendor's own library instead"));
}

Explanation explain_icd(const Snapshot& snapshot, const IcdFacts& icd) {
  for (const auto check : {malformed, wrong_architecture, library_missing, dependency_missing}) {
    if (auto finding = icd.probe.load_error ? check(snapshot, icd) : std::nullopt) return finding;
  }
  const Explanation mismatch = dependency_mismatch(snapshot, icd);
  return mismatch ? mismatch : invalid(snapshot, icd);
}

}  // namespace

Causes icd_broken(const Snapshot& snapshot) {
  Causes causes;
  for (const IcdFacts& icd : snapshot.setup.icds) {
    // A value of the variable that leads nowhere has a rule of its own.
    const bool bad_variable =
        icd.copies.empty() &&
        (icd.entry.origin == "OCL_ICD_VENDORS" ||
         (!icd.entry.contents && snapshot.system.variable("OCL_ICD_VENDORS") == icd.entry.origin));
    const Explanation finding = bad_variable ? std::nullopt : explain_icd(snapshot, icd);
    if (finding)
      causes.push_back(
          {*finding,
           finding->id == FindingId::icd_malformed ? std::nullopt : std::optional(icd_part(icd)),
           {icd_part(icd)}});
  }
  return causes;
}

Causes icd_duplicate(const Snapshot& snapshot) {
  Causes causes;
  for (auto icd = snapshot.setup.icds.begin(); icd != snapshot.setup.icds.end(); ++icd) {
    const auto first = std::find_if(snapshot.setup.icds.begin(), icd, [&](const IcdFacts& other) {
      return other.entry.contents && other.file == icd->file;
    });
    if (first == icd || !icd->probe.path) continue;
    const bool shown_twice = snapshot.setup.rules.is_ocl_icd;
    causes.push_back({{FindingId::icd_duplicate,
                       shown_twice ? Severity::warning : Severity::info,
                       std::nullopt,
                       std::string("One OpenCL driver is registered twice") +
                           (shown_twice ? ", so applications see each of its devices twice" : ""),
                       {fmt::format("{} and {} both name {}", first->entry.origin,
                                    icd->entry.origin, icd->file)},
                       "Keep only one of the two:" + disable_icd(snapshot.system, *icd)},
                      icd_part(*icd)});
  }
  return causes;
}

}  // namespace gpuinfo::rules
