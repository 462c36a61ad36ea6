#include "host/hip_bundle.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/units.hpp"
#include "host/gpu_code.hpp"
#include "host/library_search.hpp"

namespace gpuinfo {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__", kCompressedMagic = "CCOB";
constexpr uint64_t kBundleAlignment = 4096, kLargestBundleIndex = 16 * kKiB;

/// Only the system's copy, because loading one from LD_LIBRARY_PATH would run the user's code.
void* system_zstd() {
  for (const LoadedLibrary& library : LibrarySearch({}).candidates("libzstd.so.1", {})) {
    if (void* handle = dlopen(library.path.c_str(), RTLD_NOW)) return handle;
  }
  return nullptr;
}

/// The start of what a zstd frame holds. Nothing without the library.
std::optional<std::string> decompress_start(std::string_view frame, size_t length) {
  struct Buffer {
    const void* bytes;
    size_t size, position;
  };
  static void* const zstd = system_zstd();
  if (!zstd) return std::nullopt;
  const auto create = reinterpret_cast<void* (*)()>(dlsym(zstd, "ZSTD_createDStream"));
  const auto release = reinterpret_cast<size_t (*)(void*)>(dlsym(zstd, "ZSTD_freeDStream"));
  const auto decompress =
      reinterpret_cast<size_t (*)(void*, Buffer*, Buffer*)>(dlsym(zstd, "ZSTD_decompressStream"));
  void* stream = create && release && decompress ? create() : nullptr;
  if (!stream) return std::nullopt;
  std::string text(length, '\0');
  Buffer input{frame.data(), frame.size(), 0}, output{text.data(), text.size(), 0};
  decompress(stream, &output, &input);
  release(stream);
  text.resize(output.position);
  return text;
}

/// Adds the targets that a bundle's index lists, and gives the size of the bundle.
std::optional<uint64_t> read_bundle_index(std::string_view index, GpuCode& code) {
  constexpr size_t kEntrySize = 3 * sizeof(uint64_t);
  if (!index.starts_with(kBundleMagic)) return std::nullopt;
  ModuleGroup group{.count = 1};
  uint64_t at = kBundleMagic.size() + sizeof(uint64_t), end = at;
  for (auto count = value_at<uint64_t>(index, kBundleMagic.size()); count > 0; --count) {
    const auto offset = value_at<uint64_t>(index, at), size = value_at<uint64_t>(index, at + 8),
               length = value_at<uint64_t>(index, at + 16);
    at += kEntrySize;
    if (at > index.size() || length > index.size() - at || offset + size < offset)
      return std::nullopt;
    // "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+". The host's entry is empty.
    const std::string_view id = index.substr(at, length);
    const size_t dash = std::min(id.find("-gfx"), id.find("-amdgcnspirv"));
    if (size > 0 && dash != std::string_view::npos)
      group.targets.push_back(valid_utf8(id.substr(dash + 1, 64)));
    at += length;
    end = std::max({end, at, offset + size});
  }
  std::ranges::sort(group.targets);
  if (!group.targets.empty()) add_module(group, code);
  return end;
}

/// The size of the bundle, or only of its header where the first format does not say.
std::optional<uint64_t> read_compressed_bundle(const BinaryFile& file, uint64_t at, GpuCode& code) {
  constexpr uint16_t kZstd = 1;
  constexpr std::array<uint64_t, 4> kHeaderSizes = {0, 20, 24, 32};
  // zstd gives nothing before it has a whole block, of up to 128 KiB.
  const std::string start = file.read({at, 256 * kKiB});
  const auto version = value_at<uint16_t>(start, 4);
  if (version == 0 || version >= kHeaderSizes.size() || value_at<uint16_t>(start, 6) != kZstd) {
    code.unread = "its HIP code is compressed in a way that gpuinfo does not know";
    return kBundleAlignment;
  }
  const uint64_t header = kHeaderSizes.at(version), size = version == 1 ? header
                                                           : version == 2
                                                               ? value_at<uint32_t>(start, 8)
                                                               : value_at<uint64_t>(start, 8);
  if (start.size() < header || size < header) return std::nullopt;
  const auto index = decompress_start(std::string_view(start).substr(header), kLargestBundleIndex);
  if (!index) {
    code.unread = "its HIP code is compressed, and libzstd.so.1 is not installed";
  } else if (!read_bundle_index(*index, code)) {
    code.unread = "its HIP code could not be decompressed";
  }
  return size;
}

}  // namespace

bool starts_offload_bundle(std::string_view bytes) {
  return bytes.starts_with(kBundleMagic) || bytes.starts_with(kCompressedMagic);
}

void read_hip_bundles(const BinaryFile& file, ByteRange range, GpuCode& code) {
  for (uint64_t at = range.offset; at < range.end();) {
    const std::string start = file.read({at, kLargestBundleIndex});
    std::optional<uint64_t> size = 1;
    if (starts_offload_bundle(start)) {
      size = start.starts_with(kBundleMagic) ? read_bundle_index(start, code)
                                             : read_compressed_bundle(file, at, code);
    } else if (at == range.offset) {
      code.unread = "its HIP code is in a format that gpuinfo does not know";
    }
    if (!size || *size > range.end() - at) return mark_damaged(code);
    // Each source file's bundle starts at a multiple of 4 KiB, whatever the page size.
    at += (*size + kBundleAlignment - 1) / kBundleAlignment * kBundleAlignment;
  }
}

}  // namespace gpuinfo
