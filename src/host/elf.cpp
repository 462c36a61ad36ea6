#include "host/elf.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>

#include "base/units.hpp"

extern "C" const ElfW(Ehdr) __ehdr_start;  // The linker's name for this binary's own header.

namespace gpuinfo {
namespace {

constexpr size_t kLargestElfTable = 64 * kMiB;
constexpr size_t kMostDynamicEntries = 4096;
constexpr size_t kLongestSymbol = 64 * kKiB;

template <typename T>
std::vector<T> read_table(const BinaryFile& file, uint64_t offset, uint64_t count) {
  const std::string bytes = file.read({offset, std::min(count * sizeof(T), kLargestElfTable)});
  std::vector<T> table(bytes.size() / sizeof(T));
  if (!table.empty()) std::memcpy(table.data(), bytes.data(), table.size() * sizeof(T));
  return table;
}

std::string_view string_in(std::string_view strings, uint64_t offset, size_t limit) {
  const std::string_view rest = strings.substr(std::min(offset, strings.size()), limit);
  return rest.substr(0, rest.find('\0'));
}

ElfFacts identify_elf(const Elf32_Ehdr& start) {
  const std::map<int, std::string> machines = {
      {EM_386, "x86"},     {EM_X86_64, "x86"},   {EM_ARM, "Arm"},        {EM_AARCH64, "Arm"},
      {EM_PPC64, "POWER"}, {EM_RISCV, "RISC-V"}, {EM_AMDGPU, "AMD GPUs"}};
  const auto machine = machines.find(start.e_machine);
  return {.native = start.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
                    start.e_machine == __ehdr_start.e_machine,
          .architecture = (start.e_ident[EI_CLASS] == ELFCLASS32 ? "32-bit " : "64-bit ") +
                          (machine == machines.end() ? "machine " + std::to_string(start.e_machine)
                                                     : machine->second)};
}

void read_sections(const BinaryFile& file, const ElfW(Ehdr) & header, ElfFile& elf) {
  const auto table = read_table<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum);
  elf.sections_lost = table.size() < header.e_shnum;
  if (elf.sections_lost || header.e_shstrndx >= table.size()) return;
  const ElfW(Shdr)& strings = table[header.e_shstrndx];
  const std::string names =
      file.read({strings.sh_offset, std::min(strings.sh_size, kLargestElfTable)});
  for (const ElfW(Shdr) & section : table)
    elf.sections.push_back({std::string(string_in(names, section.sh_name, 64)),
                            section.sh_type,
                            section.sh_link,
                            section.sh_flags,
                            {section.sh_offset, section.sh_size}});
}

void read_dynamic(const BinaryFile& file, const ElfW(Phdr) & dynamic,
                  const std::vector<ElfW(Phdr)>& segments, ElfFile& elf) {
  const auto offset_of = [&](uint64_t address) {
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
        return address - segment.p_vaddr + segment.p_offset;
    }
    return file.size();
  };
  std::map<int64_t, uint64_t> values;
  std::vector<uint64_t> needed;
  for (const auto& entry :
       read_table<ElfW(Dyn)>(file, dynamic.p_offset,
                             std::min(dynamic.p_filesz / sizeof(ElfW(Dyn)), kMostDynamicEntries))) {
    if (entry.d_tag == DT_NULL) break;
    values[entry.d_tag] = entry.d_un.d_val;
    if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_FILTER) needed.push_back(entry.d_un.d_val);
  }
  const uint64_t strings = offset_of(values[DT_STRTAB]);
  const auto text = [&](int64_t tag) {
    return values.contains(tag) ? std::optional(file.text_at(strings + values[tag], kMiB))
                                : std::nullopt;
  };
  for (const uint64_t name : needed) {
    elf.facts.needed.push_back(file.text_at(strings + name, PATH_MAX));
    if (!elf.facts.needed.back().empty()) continue;
    elf.facts.needed.pop_back();
    if (!elf.damage) elf.damage = "has a corrupt list of libraries";
  }
  elf.soname = text(DT_SONAME);
  elf.runpath = text(DT_RUNPATH);
  if (!elf.runpath) elf.rpath = text(DT_RPATH);
  const uint64_t flags = values[DT_FLAGS_1];
  elf.binds_now = values.contains(DT_BIND_NOW) || (values[DT_FLAGS] & DF_BIND_NOW) != 0 ||
                  (flags & DF_1_NOW) != 0;
  elf.skips_system_folders = (flags & DF_1_NODEFLIB) != 0;
  // libc has an interpreter too, but unlike an executable it has a soname.
  if ((flags & DF_1_PIE) != 0 || (elf.interpreter && !elf.soname))
    elf.kind = ElfFile::Kind::executable;
  // Relative relocations come first, and name no symbol.
  const uint64_t relative = std::min(values[DT_RELACOUNT] * sizeof(ElfW(Rela)), values[DT_RELASZ]);
  elf.relocations = {offset_of(values[DT_RELA]) + relative, values[DT_RELASZ] - relative};
}

void read_segments(const BinaryFile& file, const ElfW(Ehdr) & header, uint64_t page_bytes,
                   ElfFile& elf) {
  const auto segments = read_table<ElfW(Phdr)>(file, header.e_phoff, header.e_phnum);
  if (header.e_phentsize != sizeof(ElfW(Phdr)) || header.e_phnum == 0) {
    elf.damage = "has a corrupt header";
    return;
  }
  const auto cut_off = [&file](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && segment.p_filesz > 0 &&
           !file.holds({segment.p_offset, segment.p_filesz});
  };
  // A file that was linked for 4 KiB pages may not load on an Arm kernel with 64 KiB pages.
  const auto misaligned = [page_bytes](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && segment.p_filesz > 0 &&
           (segment.p_vaddr - segment.p_offset) % page_bytes != 0;
  };
  if (std::ranges::any_of(segments, misaligned))
    elf.damage =
        "is not aligned for this kernel's " + std::to_string(page_bytes / kKiB) + " KiB pages";
  if (segments.size() < header.e_phnum || std::ranges::any_of(segments, cut_off))
    elf.damage = "is truncated";
  const auto first = [&segments](uint32_t type) {
    return std::ranges::find(segments, type, &ElfW(Phdr)::p_type);
  };
  if (const auto found = first(PT_INTERP); found != segments.end() && found->p_filesz > 0)
    elf.interpreter = file.text_at(found->p_offset, PATH_MAX);
  if (const auto found = first(PT_DYNAMIC); found != segments.end())
    read_dynamic(file, *found, segments, elf);
}

size_t hash_of_symbol(std::string_view name) {
  return name.empty() ? 0 : std::hash<std::string_view>()(name);
}

/// Visits a list whose records each give the distance to the next, and `budget` of them at most.
template <typename T, typename Visit>
void walk_records(std::string_view bytes, uint64_t at, uint32_t T::*next, int& budget,
                  const Visit& visit) {
  for (; at + sizeof(T) <= bytes.size() && budget > 0; --budget) {
    const T record = value_at<T>(bytes, at);
    visit(record, at);
    if (record.*next == 0) return;
    at += record.*next;
  }
}

std::vector<ElfW(Rela)> eager_relocations(const BinaryFile& file, const ElfFile& elf) {
  return read_table<ElfW(Rela)>(file, elf.relocations.offset,
                                elf.relocations.size / sizeof(ElfW(Rela)));
}

std::set<uint32_t> copied_symbols(const BinaryFile& file, const ElfFile& elf) {
  const std::map<int, uint64_t> types = {{EM_X86_64, R_X86_64_COPY}, {EM_AARCH64, R_AARCH64_COPY}};
  std::set<uint32_t> indices;
  if (elf.kind != ElfFile::Kind::executable || !types.contains(__ehdr_start.e_machine))
    return indices;
  for (const auto& relocation : eager_relocations(file, elf)) {
    if (ELF64_R_TYPE(relocation.r_info) == types.at(__ehdr_start.e_machine))
      indices.insert(static_cast<uint32_t>(ELF64_R_SYM(relocation.r_info)));
  }
  return indices;
}

}  // namespace

const ElfSection* ElfFile::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &ElfSection::name);
  return found == sections.end() ? nullptr : &*found;
}

std::optional<ElfFile> parse_elf(const BinaryFile& file) {
  return parse_elf(file, static_cast<uint64_t>(sysconf(_SC_PAGESIZE)));
}

std::optional<ElfFile> parse_elf(const BinaryFile& file, uint64_t page_bytes) {
  const std::string start = file.read({0, sizeof(ElfW(Ehdr))});
  // Both classes have the same fields up to the machine.
  if (!start.starts_with(ELFMAG) || start.size() < sizeof(Elf32_Ehdr)) return std::nullopt;
  ElfFile elf{identify_elf(value_at<Elf32_Ehdr>(start, 0))};
  const auto header = value_at<ElfW(Ehdr)>(start, 0);
  if (header.e_machine == EM_CUDA) elf.kind = ElfFile::Kind::cubin;
  if (!elf.facts.native && elf.kind != ElfFile::Kind::cubin) return elf;
  read_sections(file, header, elf);
  if (!elf.facts.native) return elf;
  if (header.e_type == ET_REL) elf.kind = ElfFile::Kind::object;
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) return elf;
  elf.kind = header.e_type == ET_EXEC ? ElfFile::Kind::executable : ElfFile::Kind::library;
  read_segments(file, header, page_bytes, elf);
  return elf;
}

std::optional<ElfFile> read_elf(const std::string& path) {
  const auto file = BinaryFile::open(path);
  return file ? parse_elf(*file) : std::nullopt;
}

std::optional<ElfSymbols> ElfSymbols::read(const BinaryFile& file, const ElfFile& elf) {
  const auto table = std::ranges::find(elf.sections, uint32_t{SHT_DYNSYM}, &ElfSection::type);
  if (table == elf.sections.end() || table->link >= elf.sections.size()) return std::nullopt;
  bool whole = true;
  const auto contents = [&](ByteRange range) {
    whole &= file.holds(range) && range.size <= kLargestElfTable;
    return whole ? file.read(range) : "";
  };
  const auto section = [&](uint32_t type) {
    const auto found = std::ranges::find(elf.sections, type, &ElfSection::type);
    return found == elf.sections.end() ? "" : contents(found->bytes);
  };
  const std::string entries = contents(table->bytes), indices = section(SHT_GNU_versym),
                    defined = section(SHT_GNU_verdef), needed = section(SHT_GNU_verneed),
                    strings = contents(elf.sections[table->link].bytes);
  if (!whole) return std::nullopt;

  constexpr uint16_t kIndexBits = 0x7fff;
  const auto name_at = [&strings](uint64_t at) {
    return std::string(string_in(strings, at, NAME_MAX));
  };
  ElfSymbols symbols;
  std::map<int, Version> versions;
  int budget = kIndexBits;
  walk_records(defined, 0, &ElfW(Verdef)::vd_next, budget, [&](const auto& record, uint64_t at) {
    const std::string name = name_at(value_at<ElfW(Verdaux)>(defined, at + record.vd_aux).vda_name);
    symbols.versions_.insert(name);
    if ((record.vd_flags & VER_FLG_BASE) == 0) versions[record.vd_ndx & kIndexBits] = {name};
  });
  walk_records(needed, 0, &ElfW(Verneed)::vn_next, budget, [&](const auto& library, uint64_t at) {
    walk_records(needed, at + library.vn_aux, &ElfW(Vernaux)::vna_next, budget,
                 [&](const auto& record, uint64_t) {
                   const Version& version = versions[record.vna_other & kIndexBits] = {
                       name_at(record.vna_name), name_at(library.vn_file)};
                   if ((record.vna_flags & VER_FLG_WEAK) == 0)
                     symbols.needed_versions.push_back(version);
                 });
  });

  const std::set<uint32_t> copied = copied_symbols(file, elf);
  size_t name_bytes = 0;
  for (uint32_t i = 1; i < entries.size() / sizeof(ElfW(Sym)); ++i) {
    const auto symbol = value_at<ElfW(Sym)>(entries, i * sizeof(ElfW(Sym)));
    const std::string_view name = string_in(strings, symbol.st_name, kLongestSymbol);
    // Names may overlap, so a small file could otherwise stand for gigabytes of them.
    if ((name_bytes += name.size()) > 8 * strings.size() + kMiB) return std::nullopt;
    const int binding = ELF64_ST_BIND(symbol.st_info);
    if (name.empty() || binding == STB_LOCAL) continue;
    const Version& version = versions[value_at<uint16_t>(indices, 2 * i) & kIndexBits];
    const bool is_defined = symbol.st_shndx != SHN_UNDEF;
    if (is_defined)
      symbols.exports_.emplace_back(hash_of_symbol(name), hash_of_symbol(version.name));
    if ((!is_defined || copied.contains(i)) && binding != STB_WEAK)
      symbols.imports.push_back({std::string(name), version, i, is_defined});
  }
  std::ranges::sort(symbols.exports_);
  return symbols;
}

bool ElfSymbols::defines(const Import& wanted) const {
  const size_t name = hash_of_symbol(wanted.name);
  for (auto found = std::ranges::lower_bound(exports_, std::pair<size_t, size_t>(name, 0));
       found != exports_.end() && found->first == name; ++found) {
    if (found->second == 0 || wanted.version.name.empty() ||
        found->second == hash_of_symbol(wanted.version.name))
      return true;
  }
  return false;
}

std::set<uint32_t> eager_symbols(const BinaryFile& file, const ElfFile& elf) {
  std::set<uint32_t> indices;
  for (const auto& relocation : eager_relocations(file, elf))
    indices.insert(static_cast<uint32_t>(ELF64_R_SYM(relocation.r_info)));
  return indices;
}

}  // namespace gpuinfo
