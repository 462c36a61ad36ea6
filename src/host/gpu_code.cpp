#include "host/gpu_code.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "host/fatbin.hpp"
#include "host/hip_bundle.hpp"
#include "host/input_file.hpp"
#include "snapshot/cuda_versions.hpp"

namespace gpuinfo {
namespace {

constexpr std::string_view kCudaSection = ".nv_fatbin", kRelocatableSection = "__nv_relfatbin",
                           kHipSection = ".hip_fatbin";
/// The cubins of CUDA 13, and those for sm_100 and later.
constexpr int kSecondCubinAbi = 8;

bool is_gpu_section(const ElfSection& section) {
  return section.name == kCudaSection || section.name == kRelocatableSection ||
         section.name == kHipSection;
}

bool is_architecture_specific(const BinaryFile& file, const ElfFile& elf,
                              const Elf64_Ehdr& header) {
  if (header.e_ident[EI_ABIVERSION] < kSecondCubinAbi) return (header.e_flags & 0x800) != 0;
  // CUDA 12 has a flag for it, and CUDA 13 an attribute.
  const ElfSection* attributes = elf.find_section(".nv.compat");
  return (header.e_flags & 0x8) != 0 ||
         (attributes && file.read({attributes->bytes.offset, 3}) == "\x02\x09\x01");
}

GpuCode read_cubin(const BinaryFile& file, const ElfFile& elf) {
  const std::string start = file.read({0, 64 * kKiB});
  const auto header = value_at<Elf64_Ehdr>(start, 0);
  const int shift = header.e_ident[EI_ABIVERSION] < kSecondCubinAbi ? 0 : 8;
  GpuCode code{.toolkit = cubin_release(start)};
  add_module({.targets = {fmt::format("sm_{}{}", header.e_flags >> shift & 0xff,
                                      is_architecture_specific(file, elf, header) ? "a" : "")},
              .count = 1},
             code);
  if (elf.sections_lost) mark_damaged(code);
  return code;
}

/// The words of PTX, without its comments.
Strings ptx_words(std::string_view text, size_t count) {
  Strings words;
  const auto skip_past = [&text](std::string_view mark) {
    const size_t at = text.find(mark);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + mark.size());
  };
  while (words.size() < count && !(text = trim(text)).empty()) {
    if (text.starts_with("//")) {
      skip_past("\n");
    } else if (text.starts_with("/*")) {
      skip_past("*/");
    } else {
      words.emplace_back(text.substr(0, std::max<size_t>(text.find_first_of(" \t\r\n,/"), 1)));
      text.remove_prefix(words.back().size());
    }
  }
  return words;
}

/// A module of PTX must start with its version and its target.
std::optional<GpuCode> read_ptx(const BinaryFile& file) {
  const Strings words = ptx_words(decode_text(file.read({0, 64 * kKiB})), 4);
  if (words.size() < 4 || words[0] != ".version" || words[2] != ".target" ||
      !words[3].starts_with("sm_"))
    return std::nullopt;
  const auto version = CudaVersion::parse(words[1].substr(0, 5));
  if (!version) return std::nullopt;
  return GpuCode{{{.targets = {"compute" + words[3].substr(2, 8)},
                   .ptx_version = version->major * 10 + version->minor,
                   .count = 1}}};
}

}  // namespace

bool has_gpu_sections(const ElfFile& elf) {
  return std::ranges::any_of(elf.sections, is_gpu_section);
}

GpuCode read_gpu_sections(const BinaryFile& file, const ElfFile& elf) {
  GpuCode code;
  if (elf.sections_lost) code.unread = "its ELF section table is truncated";
  for (const std::string_view name : {kCudaSection, kRelocatableSection, kHipSection}) {
    const ElfSection* section = elf.find_section(name);
    if (!section) continue;
    if (section->type == SHT_NOBITS) {
      code.unread = "its GPU code is kept in other files";
    } else if (!file.holds(section->bytes)) {
      mark_damaged(code);
    } else if (name == kHipSection) {
      read_hip_bundles(file, section->bytes, code);
    } else {
      read_fatbins(
          file, section->bytes,
          name == kCudaSection ? ModuleGroup::Place::registered : ModuleGroup::Place::relocatable,
          code);
    }
  }
  return code;
}

void add_embedded_code(const BinaryFile& file, const ElfFile& elf, GpuCode& code) {
  uint64_t left = file.size();  // Sections of a corrupt file may overlap.
  for (const ElfSection& section : elf.sections) {
    if (section.type != SHT_PROGBITS ||
        (section.flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC || is_gpu_section(section) ||
        !file.holds(section.bytes) || section.bytes.size > left)
      continue;
    left -= section.bytes.size;
    find_fatbins(file, section.bytes, code);
  }
}

std::optional<GpuCodeFile> read_gpu_code_file(const BinaryFile& file) {
  const std::string start = file.read({0, 64});
  GpuCode code;
  if (start.starts_with(kFatbinMagic)) {
    read_fatbins(file, {0, file.size()}, ModuleGroup::Place::registered, code);
    return GpuCodeFile{"fatbin", code};
  }
  if (starts_offload_bundle(start)) {
    read_hip_bundles(file, {0, file.size()}, code);
    return GpuCodeFile{"HIP bundle", code};
  }
  if (const auto elf = parse_elf(file)) {
    if (elf->kind != ElfFile::Kind::cubin) return std::nullopt;
    return GpuCodeFile{"cubin", read_cubin(file, *elf)};
  }
  const auto ptx = read_ptx(file);
  return ptx ? std::optional(GpuCodeFile{"PTX", *ptx}) : std::nullopt;
}

void add_module(const ModuleGroup& group, GpuCode& code) {
  constexpr size_t kMostGroups = 256, kMostTargets = 128;
  const auto same = std::ranges::find_if(code.modules, [&group](const ModuleGroup& other) {
    return other.targets == group.targets && other.ptx_version == group.ptx_version &&
           other.place == group.place;
  });
  if (same != code.modules.end()) {
    same->count += group.count;
  } else if (code.modules.size() < kMostGroups && group.targets.size() <= kMostTargets) {
    code.modules.push_back(group);
  } else {
    code.unread = "it has more kinds of GPU code than gpuinfo can record";
  }
}

void mark_damaged(GpuCode& code) {
  code.unread = "its GPU code is truncated or corrupt";
  code.damaged = true;
}

std::optional<std::string> cubin_release(std::string_view start) {
  const auto header = value_at<Elf64_Ehdr>(start, 0);
  if (!start.starts_with(ELFMAG)) return std::nullopt;
  // The first ABI has 124 for CUDA 12.4 in place of the ELF version, and the second has a note.
  if (header.e_ident[EI_ABIVERSION] < kSecondCubinAbi && header.e_version >= 90 &&
      header.e_version < 130)
    return fmt::format("{}.{}", header.e_version / 10, header.e_version % 10);
  constexpr std::string_view kMark = "Cuda compilation tools, release ";
  const size_t at = start.find(kMark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = start.substr(at + kMark.size(), 6);
  const auto version = CudaVersion::parse(rest.substr(0, rest.find(',')));
  return version && contains(rest, ",") ? std::optional(version->text()) : std::nullopt;
}

}  // namespace gpuinfo
