#include "snapshot/cuda_versions.hpp"

#include <fmt/format.h>

namespace gpuinfo {
namespace {

/// From the release notes of the CUDA toolkit.
constexpr std::pair<int, CudaVersion> kDriverBranches[] = {
    {410, {10, 0}}, {418, {10, 1}}, {440, {10, 2}}, {450, {11, 0}}, {455, {11, 1}},
    {460, {11, 2}}, {465, {11, 3}}, {470, {11, 4}}, {495, {11, 5}}, {510, {11, 6}},
    {515, {11, 7}}, {520, {11, 8}}, {525, {12, 0}}, {530, {12, 1}}, {535, {12, 2}},
    {545, {12, 3}}, {550, {12, 4}}, {555, {12, 5}}, {560, {12, 6}}, {565, {12, 7}},
    {570, {12, 8}}, {575, {12, 9}}, {580, {13, 0}}, {590, {13, 1}}, {595, {13, 2}}};

}  // namespace

std::optional<CudaVersion> CudaVersion::parse(std::string_view text) {
  const Strings parts = split(text, ".");
  const auto first = parts.empty() ? std::nullopt : parse_integer<int>(parts[0]);
  if (!first) return std::nullopt;
  return CudaVersion{*first, parts.size() > 1 ? parse_integer<int>(parts[1]).value_or(0) : 0};
}

CudaVersion CudaVersion::of_ptx(int ptx_version) {
  if (ptx_version < 70)
    return ptx_version < 63 ? CudaVersion{9, 0} : CudaVersion{10, ptx_version - 63};
  // CUDA 12.6 brought no new PTX.
  return {ptx_version / 10 + 4, ptx_version % 10 + (ptx_version >= 86 && ptx_version < 90 ? 1 : 0)};
}

std::optional<CudaVersion> CudaVersion::of_driver(std::string_view driver) {
  const int branch = parse_integer<int>(driver.substr(0, driver.find('.'))).value_or(0);
  // JetPack 6 calls its module 540 whether it brings CUDA 12.2 or 12.6.
  constexpr int kJetPack6Branch = 540;
  if (branch == kJetPack6Branch) return std::nullopt;
  std::optional<CudaVersion> supported;
  for (const auto& [first, version] : kDriverBranches) {
    if (first <= branch) supported = version;
  }
  // A later branch may support more than this table can know.
  return branch > std::rbegin(kDriverBranches)->first ? std::nullopt : supported;
}

std::string CudaVersion::text() const { return fmt::format("{}.{}", major, minor); }

std::optional<int> CudaVersion::first_driver() const {
  for (const auto& [first, version] : kDriverBranches) {
    if (version >= *this) return first;
  }
  return std::nullopt;
}

}  // namespace gpuinfo
