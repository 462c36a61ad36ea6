#include "host/smaps.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuinfo {
namespace {

std::string_view take_word(std::string_view& text) {
  const auto blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  const std::string_view word = text.substr(0, std::ranges::find_if(text, blank) - text.begin());
  text.remove_prefix(word.size());
  return word;
}

std::optional<Mapping> parse_header(std::string_view range, std::string_view rest) {
  const size_t dash = range.find('-');
  const auto start = parse_integer<uint64_t>(range.substr(0, dash), 16),
             end = parse_integer<uint64_t>(range.substr(dash + 1), 16);
  const std::string_view permissions = take_word(rest);
  take_word(rest);  // The offset.
  take_word(rest);  // The device.
  if (!start || !end || *end <= *start || permissions.size() != 4 || !all_digits(take_word(rest)))
    return std::nullopt;
  return Mapping{*start, *end, std::string(permissions), std::string(trim(rest))};
}

void read_detail(std::string_view key, std::string_view rest, Mapping& mapping) {
  if (key == "Rss:" || key == "Locked:") {
    const uint64_t kibibytes =
        std::min(parse_integer<uint64_t>(take_word(rest)).value_or(0), mapping.bytes() / kKiB);
    (key == "Rss:" ? mapping.resident_bytes : mapping.locked_bytes) = kibibytes * kKiB;
  } else if (key == "VmFlags:") {
    while (!rest.empty()) mapping.committed |= take_word(rest) == "ac";
  }
}

/// The columns of pmap between the address and the name.
class PmapColumns {
 public:
  void read_heading(std::string_view rest) {
    names_ = split(lowercase(rest), " \t");
    std::erase(names_, "mapping");
  }
  /// Without a heading, as in its plain form and with -q, the first row shows the form.
  void guess_from_row(std::string_view rest) {
    const std::string_view size = take_word(rest), second = take_word(rest);
    if (!names_.empty() || size.empty() || !all_digits(size.substr(0, size.find('K')))) return;
    read_heading(size.ends_with('K')  ? "kbytes mode"
                 : all_digits(second) ? "kbytes rss dirty mode"
                                      : "kbytes mode offset device");
  }
  bool has(const char* name) const { return std::ranges::count(names_, name) > 0; }

  std::optional<Mapping> parse(std::string_view address, std::string_view rest) const {
    Mapping mapping;
    std::optional<uint64_t> size;
    for (const std::string& name : names_) {
      if (name == "vmflags") {
        while (take_word_if_flag(rest, mapping)) {
        }
        continue;
      }
      const std::string_view word = take_word(rest);
      const auto number = parse_integer<uint64_t>(word.substr(0, word.find('K')));
      if (name == "kbytes" || name == "size") size = number;
      if (name == "rss") mapping.resident_bytes = number.value_or(0);
      if (name == "locked") mapping.locked_bytes = number.value_or(0);
      if (name == "mode" || name == "perm") mapping.permissions = word;
    }
    const auto start = parse_integer<uint64_t>(address, 16);
    if (!start || size.value_or(0) == 0 || *size > (UINT64_MAX - *start) / kKiB ||
        mapping.permissions.size() < 4 ||
        mapping.permissions.find_first_not_of("rwxspR-") != std::string::npos)
      return std::nullopt;
    mapping.start = *start;
    mapping.end = *start + *size * kKiB;
    for (uint64_t* bytes : {&mapping.resident_bytes, &mapping.locked_bytes})
      *bytes = std::min(*bytes, *size) * kKiB;
    mapping.name = full_name(trim(rest));
    return mapping;
  }

 private:
  static bool take_word_if_flag(std::string_view& rest, Mapping& mapping) {
    std::string_view after = rest;
    const std::string_view flag = take_word(after);
    if (flag.size() != 2) return false;
    mapping.committed |= flag == "ac";
    rest = after;
    return true;
  }

  /// pmap has names of its own, and drops the folders of files.
  static std::string full_name(std::string_view name) {
    if (name == "[ anon ]") return "";
    if (name == "[ stack ]") return "[stack]";
    const bool device = name.starts_with("nvidia") || name.starts_with("renderD") ||
                        name == "kfd" || name.starts_with("zero");
    return (device ? "/dev/" : "") + std::string(name);
  }

  Strings names_;
};

/// pmap's rules and totals, and the line that names the process.
bool is_pmap_frame(std::string_view first, std::string_view rest) {
  return first == "total" || first == "mapped:" || first.starts_with("---") ||
         first.starts_with("===") || (all_digits(first) && trim(rest).ends_with("KB")) ||
         (first.ends_with(':') && all_digits(first.substr(0, first.size() - 1)));
}

}  // namespace

bool AddressSpace::repeats_itself() const {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (const Mapping& mapping : mappings) ranges.emplace_back(mapping.start, mapping.end);
  std::ranges::sort(ranges);
  return std::ranges::count(mappings, "[stack]", &Mapping::name) > 1 ||
         std::ranges::adjacent_find(ranges, [](const auto& lower, const auto& higher) {
           return lower.second > higher.first;
         }) != ranges.end();
}

AddressSpace parse_smaps(std::string_view text) {
  AddressSpace space;
  PmapColumns pmap;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view first = take_word(line);
    if (is_pmap_frame(first, line)) continue;
    if (first.size() >= 8 && parse_integer<uint64_t>(first, 16)) pmap.guess_from_row(line);
    if (first == "Address") {
      pmap.read_heading(line);
    } else if (first.ends_with(':') && !space.mappings.empty()) {
      if (first == "Rss:") space.has_resident = space.has_flags = true;
      read_detail(first, line, space.mappings.back());
    } else if (auto mapping =
                   contains(first, "-") ? parse_header(first, line) : pmap.parse(first, line)) {
      space.mappings.push_back(std::move(*mapping));
    } else if (!first.empty()) {
      ++space.unreadable_lines;
    }
  }
  space.has_resident |= pmap.has("rss");
  space.has_flags |= pmap.has("vmflags");
  // The kernel lists the vsyscall page, but does not count it as the process's.
  std::erase_if(space.mappings,
                [](const Mapping& mapping) { return mapping.start == 0xffffffffff600000; });
  return space;
}

}  // namespace gpuinfo
