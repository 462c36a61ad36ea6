#include "host/fatbin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "host/gpu_code.hpp"
#include "snapshot/cuda_versions.hpp"

namespace gpuinfo {
namespace {

/// The magic number, version 1, and a header of 16 bytes.
constexpr std::string_view kFatbinStart("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
constexpr uint64_t kFatbinHeaderSize = 16;

/// NVIDIA does not document this. The fields were compared with what nvcc 12 and 13 were asked for.
struct FatbinEntry {
  static constexpr uint16_t kPtx = 1, kCubin = 2, kLtoIr = 8;
  static constexpr uint64_t kLz4 = 0x2000, kZstd = 0x8000, kSpecific = 0x100000, kFamily = 0x200000;

  uint16_t kind, format;
  uint32_t header_size;
  uint64_t payload_size;
  uint32_t compressed_size, reserved;
  uint16_t minor, major;
  uint32_t architecture;
  uint64_t name, flags, reserved_too, uncompressed_size;

  bool compressed() const { return (flags & (kLz4 | kZstd)) != 0; }
  std::string target() const {
    return fmt::format("{}_{}{}",
                       kind == kCubin ? "sm"
                       : kind == kPtx ? "compute"
                                      : "lto",
                       architecture,
                       flags & kSpecific ? "a"
                       : flags & kFamily ? "f"
                                         : "");
  }
  /// CUDA 13 changed the cubins of all GPUs to the ABI that 12.8 had brought for sm_100.
  bool has_second_abi() const { return kind == kCubin && std::pair(major, minor) >= kSecondAbi; }

 private:
  static constexpr std::pair<uint16_t, uint16_t> kSecondAbi = {1, 8};
};
static_assert(sizeof(FatbinEntry) == 64);

/// nvcc adds a container for each source file and for the link, whether or not there are kernels.
bool has_kernels(const BinaryFile& file, const FatbinEntry& entry, uint64_t payload) {
  constexpr uint64_t kLargestEmpty = 64 * kKiB;
  if (entry.kind == FatbinEntry::kLtoIr) return true;
  if (!entry.compressed())
    return entry.payload_size > kLargestEmpty ||
           contains(file.read({payload, entry.payload_size}),
                    entry.kind == FatbinEntry::kPtx ? "(" : ".text.");
  // Each limit lies between the size without a kernel and that with the smallest one.
  const uint64_t limit = entry.kind == FatbinEntry::kPtx ? 80
                         : !entry.has_second_abi()       ? 1500
                         : entry.architecture < 100      ? 2400
                                                         : 3400;
  return entry.uncompressed_size > limit;
}

std::optional<std::string> toolkit_of(const BinaryFile& file, const FatbinEntry& entry,
                                      uint64_t payload) {
  if (entry.kind == FatbinEntry::kPtx)
    return CudaVersion::of_ptx(entry.major * 10 + entry.minor).text();
  if (entry.kind != FatbinEntry::kCubin) return std::nullopt;
  if (!entry.compressed()) {
    if (auto release = cubin_release(file.read({payload, std::min(entry.payload_size, 4 * kKiB)})))
      return release;
  }
  return entry.has_second_abi() && entry.architecture < 100 ? std::optional("13") : std::nullopt;
}

/// Keeps the oldest major version, because the runtime is at least that new.
void note_toolkit(const std::string& release, GpuCode& code) {
  const auto order = [](const std::string& text) {
    const CudaVersion version = CudaVersion::parse(text).value_or(CudaVersion{});
    return std::tuple(-version.major, version.minor, text.size());
  };
  if (!code.toolkit || order(release) > order(*code.toolkit)) code.toolkit = release;
}

/// Where the container at the start of the range ends. Nothing if its sizes do not add up.
std::optional<uint64_t> read_fatbin(const BinaryFile& file, ByteRange range,
                                    ModuleGroup::Place place, GpuCode& code) {
  const auto size = value_at<uint64_t>(file.read({range.offset, kFatbinHeaderSize}), 8);
  if (range.size < kFatbinHeaderSize || size > range.size - kFatbinHeaderSize) return std::nullopt;
  const uint64_t end = range.offset + kFatbinHeaderSize + size;
  ModuleGroup group{.place = place, .count = 1};
  std::set<std::string> targets;
  std::optional<std::string> toolkit;
  std::optional<bool> cubins_have_kernels;
  bool others_have_kernels = false;
  for (uint64_t at = range.offset + kFatbinHeaderSize; at < end;) {
    const auto entry = value_at<FatbinEntry>(file.read({at, sizeof(FatbinEntry)}), 0);
    if (entry.header_size < offsetof(FatbinEntry, reserved_too) || entry.header_size > end - at ||
        entry.payload_size > end - at - entry.header_size)
      return std::nullopt;
    const uint64_t payload = at + entry.header_size;
    at = payload + entry.payload_size;
    if (entry.kind == FatbinEntry::kCubin) {
      if (cubins_have_kernels != true) cubins_have_kernels = has_kernels(file, entry, payload);
    } else if (entry.kind == FatbinEntry::kPtx || entry.kind == FatbinEntry::kLtoIr) {
      others_have_kernels = others_have_kernels || has_kernels(file, entry, payload);
    } else {
      code.unread =
          fmt::format("it has GPU code of kind {}, which gpuinfo does not know", entry.kind);
      continue;
    }
    targets.insert(entry.target());
    code.uses_zstd |=
        place == ModuleGroup::Place::registered && (entry.flags & FatbinEntry::kZstd) != 0;
    if (entry.kind == FatbinEntry::kPtx)
      group.ptx_version = std::max(group.ptx_version, entry.major * 10 + entry.minor);
    if (place != ModuleGroup::Place::embedded && (!toolkit || entry.kind == FatbinEntry::kPtx)) {
      if (const auto release = toolkit_of(file, entry, payload)) toolkit = release;
    }
  }
  if (toolkit) note_toolkit(*toolkit, code);
  group.targets.assign(targets.begin(), targets.end());
  if (cubins_have_kernels.value_or(others_have_kernels)) add_module(group, code);
  return end;
}

}  // namespace

void read_fatbins(const BinaryFile& file, ByteRange range, ModuleGroup::Place place,
                  GpuCode& code) {
  for (uint64_t at = range.offset; at < range.end();) {
    const std::string start = file.read({at, std::min<uint64_t>(range.end() - at, 256)});
    if (start.starts_with('\0')) {  // Padding.
      at += std::min(start.find_first_not_of('\0'), start.size());
      continue;
    }
    if (start.size() >= kFatbinStart.size() && !start.starts_with(kFatbinStart)) {
      code.unread = "some of its GPU code is in a format that gpuinfo does not know";
      return;
    }
    const auto end = read_fatbin(file, {at, range.end() - at}, place, code);
    if (!end) return mark_damaged(code);
    at = *end;
  }
}

void find_fatbins(const BinaryFile& file, ByteRange range, GpuCode& code) {
  // A false match of the magic number can take long to rule out, so the search stops after many.
  int false_starts = 0;
  for (uint64_t at = range.offset; at < range.end() && false_starts < 100;) {
    const std::string block = file.read({at, std::min(range.end() - at, 256 * kKiB)});
    if (block.size() < kFatbinHeaderSize) return;
    uint64_t next = at + block.size() - kFatbinStart.size() + 1;
    for (size_t from = 0; from < block.size();) {
      const auto* found = static_cast<const char*>(memmem(
          block.data() + from, block.size() - from, kFatbinStart.data(), kFatbinStart.size()));
      if (!found) break;
      const uint64_t start = at + static_cast<uint64_t>(found - block.data());
      const auto end =
          read_fatbin(file, {start, range.end() - start}, ModuleGroup::Place::embedded, code);
      false_starts += end ? 0 : 1;
      next = std::max(next, end.value_or(0));
      from = end.value_or(start + 1) - at;
    }
    at = next;
  }
}

}  // namespace gpuinfo
