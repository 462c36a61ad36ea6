#include "host/elf.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>
#include <map>

#include "host/descriptor.hpp"

extern "C" const ElfW(Ehdr) __ehdr_start;  // The linker's name for this binary's own header.

namespace gpuinfo {
namespace {

template <typename T>
std::optional<T> record_at(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) return std::nullopt;
  T record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

Strings needed_libraries(std::string_view bytes, const ElfW(Ehdr) & header) {
  std::vector<ElfW(Phdr)> segments;
  std::vector<uint64_t> names;
  uint64_t strings = 0;
  for (size_t i = 0; i < std::min<size_t>(header.e_phnum, 64); ++i) {
    const auto segment = record_at<ElfW(Phdr)>(bytes, header.e_phoff + i * sizeof(ElfW(Phdr)));
    if (segment && segment->p_type == PT_LOAD) segments.push_back(*segment);
    for (size_t j = 0; segment && segment->p_type == PT_DYNAMIC && j < 256; ++j) {
      const auto entry = record_at<ElfW(Dyn)>(bytes, segment->p_offset + j * sizeof(ElfW(Dyn)));
      if (!entry || entry->d_tag == DT_NULL) break;
      if (entry->d_tag == DT_NEEDED) names.push_back(entry->d_un.d_val);
      if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    }
  }
  Strings needed;
  for (const ElfW(Phdr) & segment : segments) {
    if (strings - segment.p_vaddr >= segment.p_filesz) continue;
    for (const uint64_t name : names) {
      const uint64_t offset = strings - segment.p_vaddr + segment.p_offset + name;
      if (offset < bytes.size()) needed.push_back(driver_text(bytes.substr(offset, 255)));
    }
  }
  return needed;
}

}  // namespace

std::optional<ElfFacts> parse_elf(std::string_view bytes) {
  // Both classes have the same fields up to the machine.
  const auto start = record_at<Elf32_Ehdr>(bytes, 0);
  if (!start || !bytes.starts_with(ELFMAG)) return std::nullopt;
  const std::map<int, std::string> machines = {{EM_386, "x86"},     {EM_X86_64, "x86"},
                                               {EM_ARM, "Arm"},     {EM_AARCH64, "Arm"},
                                               {EM_PPC64, "POWER"}, {EM_RISCV, "RISC-V"}};
  const auto machine = machines.find(start->e_machine);
  ElfFacts facts{
      .native = start->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
                start->e_machine == __ehdr_start.e_machine,
      .architecture = (start->e_ident[EI_CLASS] == ELFCLASS32 ? "32-bit " : "64-bit ") +
                      (machine == machines.end() ? "machine " + std::to_string(start->e_machine)
                                                 : machine->second)};
  if (const auto header = record_at<ElfW(Ehdr)>(bytes, 0); header && facts.native)
    facts.needed = needed_libraries(bytes, *header);
  return facts;
}

std::optional<ElfFacts> read_elf(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto size = static_cast<size_t>(status.st_size);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return std::nullopt;
  auto facts = parse_elf({static_cast<const char*>(bytes), size});
  munmap(bytes, size);
  return facts;
}

}  // namespace gpuinfo
