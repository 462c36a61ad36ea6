#pragma once

#include <optional>
#include <set>

#include "host/binary_file.hpp"
#include "snapshot/library_copy.hpp"

namespace gpuinfo {

struct ElfSection {
  std::string name;
  uint32_t type = 0, link = 0;
  uint64_t flags = 0;
  ByteRange bytes;
};

/// What the headers of an ELF file say. For a file that is neither native nor a cubin, only `facts`
/// and `kind` are filled in.
struct ElfFile {
  enum class Kind { executable, library, object, cubin, other };

  ElfFacts facts;
  Kind kind = Kind::other;
  std::optional<std::string> damage;  ///< Why the loader cannot map it, as "is truncated".
  std::optional<std::string> interpreter, soname, rpath, runpath;
  bool binds_now = false;
  bool skips_system_folders = false;  ///< -z nodefaultlib
  ByteRange relocations;              ///< Those that are never bound lazily.
  std::vector<ElfSection> sections;
  bool sections_lost = false;  ///< The header lists sections that are not in the file.

  const ElfSection* find_section(std::string_view name) const;
};

/// Nothing if it is not an ELF file.
std::optional<ElfFile> parse_elf(const BinaryFile& file);
/// The same, for a kernel with this page size.
std::optional<ElfFile> parse_elf(const BinaryFile& file, uint64_t page_bytes);
std::optional<ElfFile> read_elf(const std::string& path);

/// The dynamic symbols of a file.
class ElfSymbols {
 public:
  struct Version {
    std::string name, file;  ///< Empty for a symbol that has none.
  };
  struct Import {
    std::string name;
    Version version;
    uint32_t index = 0;
    bool copied = false;  ///< An executable defines it itself, as a copy of a library's variable.
  };

  /// Nothing if the file has no section headers to find them by, or if they are damaged.
  static std::optional<ElfSymbols> read(const BinaryFile& file, const ElfFile& elf);

  /// Whether the loader would bind the import to this file.
  bool defines(const Import& wanted) const;
  /// The loader accepts an unversioned library for any version.
  bool offers_version(const std::string& name) const {
    return versions_.empty() || versions_.contains(name);
  }

  // Both leave out weak references.
  std::vector<Import> imports;
  std::vector<Version> needed_versions;

 private:
  /// Hashes of name and version, sorted. The names of one environment would take 100 MB.
  std::vector<std::pair<size_t, size_t>> exports_;
  std::set<std::string> versions_;
};

/// The indices of the symbols that are bound at load even where calls are bound lazily.
std::set<uint32_t> eager_symbols(const BinaryFile& file, const ElfFile& elf);

}  // namespace gpuinfo
