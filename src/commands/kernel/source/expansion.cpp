#include "commands/kernel/source/expansion.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "commands/kernel/source/tokens.hpp"
#include "host/files.hpp"
#include "host/input_file.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kLongestExpansion = 32 * kMiB;

/// Whether the braces after these tokens look like a function's body or an initial value.
bool opens_code(TokenSpan before) {
  if (before.empty() || before.back() != ")") return !before.empty() && before.back() == "=";
  int depth = 0;
  for (size_t i = before.size(); i-- > 0 && (depth > 0 || !before[i].is_any_of({";", "{", "}"}));) {
    depth += before[i] == ")" ? 1 : before[i] == "(" ? -1 : 0;
    if (depth == 0 && before[i].is_any_of({"struct", "union", "class", "typedef"})) return false;
    // A macro may stand for the head of a struct.
    const bool last_call =
        depth == 0 && before[i] == "(" && closing_bracket(before, i) + 1 == before.size();
    if (last_call && (i == 0 || std::ranges::none_of(before[i - 1].text, [](unsigned char letter) {
                        return std::islower(letter) != 0;
                      })))
      return false;
  }
  return true;
}

/// The word after the # of a directive, and the rest.
std::pair<std::string, std::string> parts_of_directive(const SourceToken& line) {
  const std::string_view text = trim(std::string_view(line.text).substr(1));
  const size_t end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"), text.size());
  return {std::string(text.substr(0, end)), std::string(trim(text.substr(end)))};
}

bool has_include_guard(TokenSpan file) {
  if (file.size() < 3 || !file[0].is_directive() || !file[1].is_directive()) return false;
  const auto [name, macro] = parts_of_directive(file[0]);
  const auto [next, definition] = parts_of_directive(file[1]);
  if (name != "ifndef" || next != "define" || !(definition + " ").starts_with(macro + " "))
    return false;
  int depth = 0;
  for (const SourceToken& token : file) {
    const std::string word = token.is_directive() ? parts_of_directive(token).first : "";
    depth += word.starts_with("if") ? 1 : word == "endif" ? -1 : 0;
    if (depth == 0 || (depth == 1 && word.starts_with("el"))) return &token == &file.back();
  }
  return false;
}

class Expansion {
 public:
  Expansion(Strings folders, bool whole) : folders_(std::move(folders)), whole_(whole) {
    probe_.text = "#define GPUINFO_QUOTE(x) #x\n#define GPUINFO_TEXT(x) GPUINFO_QUOTE(x)\n";
    probe_.begin_array("char");
  }

  /// `certain` means that the file is not included from inside a conditional directive.
  void add_file(const std::string& text, const std::string& path, bool certain) {
    const std::vector<SourceToken> tokens = tokenize_source(text);
    const std::string identity = real_path(path);
    const bool once = std::ranges::any_of(tokens, [](const SourceToken& token) {
      return token.is_directive() &&
             parts_of_directive(token) == std::pair<std::string, std::string>("pragma", "once");
    });
    const int guards = has_include_guard(tokens) ? 1 : 0;
    // A second copy would be empty. Skipping it keeps diamonds of headers from multiplying.
    if (once || guards > 0) skipped_.insert(identity);
    if (once)
      add_directive(fmt::format("#ifndef gpuinfo_once_{0}\n#define gpuinfo_once_{0}",
                                numbers_.emplace(identity, numbers_.size()).first->second));
    int conditions = 0;
    for (const SourceToken& token : tokens) {
      if (!token.is_directive()) {
        code_.push_back(token);
        continue;
      }
      const auto [name, rest] = parts_of_directive(token);
      conditions += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
      if (name == "include") {
        include(rest, path, certain && conditions <= guards);
      } else if (name != "line" && (name != "pragma" || contains(rest, "_macro"))) {
        add_directive(token.text);
      }
    }
    if (once) add_directive("#endif");
    if (!certain) skipped_.erase(identity);
  }

  Probe finish() {
    add_directive("\"\";");
    return exhausted() ? Probe{} : probe_;
  }

 private:
  bool exhausted() const { return read_bytes_ > kLongestExpansion; }

  void include(const std::string& operand, const std::string& from, bool certain) {
    constexpr int kDeepestInclude = 100;
    const Strings name = split(operand, "\"<>");
    Strings folders = operand.starts_with('<') || operand.starts_with('"') ? folders_ : Strings{};
    if (operand.starts_with('"')) folders.insert(folders.begin(), parent_folder(from));
    for (const std::string& folder : name.empty() || exhausted() ? Strings{} : folders) {
      const std::string path = name[0].starts_with('/') ? name[0] : folder + "/" + name[0];
      if (skipped_.contains(real_path(path))) return;
      const auto text = depth_ < kDeepestInclude ? read_file(path) : std::nullopt;
      if (!text) continue;
      read_bytes_ += text->size() + kKiB;
      ++depth_;
      add_file(decode_text(*text), path, certain);
      --depth_;
      return;
    }
    // The compiler's own headers stay as they are, for their macros.
    add_directive(fmt::format("\"({})\\n\";\n#include {}", kUnreadSource, operand));
    probe_.begin_array("char");
  }

  /// The code since the last directive becomes one macro argument, so its parentheses must pair.
  void add_directive(const std::string& line) {
    std::vector<SourceToken> kept;
    std::vector<size_t> open;
    for (size_t i = 0; i < code_.size(); ++i) {
      if (!whole_ && code_[i] == "{" && open.empty() && opens_code(kept)) {
        if (const size_t end = closing_bracket(code_, i); end < code_.size()) {
          kept.insert(kept.end(), {{"{"}, {std::string(kUnreadSource)}, {"}"}});
          i = end;
          continue;
        }
      }
      kept.push_back(code_[i]);
      if (code_[i] == "(") open.push_back(kept.size() - 1);
      if (code_[i] != ")") continue;
      open.empty() ? void(kept.back().text = " gpuinfo_close ") : open.pop_back();
    }
    for (const size_t unclosed : open) kept[unclosed].text = " gpuinfo_open ";
    if (!kept.empty()) probe_.text += "GPUINFO_TEXT((" + spell_tokens(kept) + ")) \"\\n\"\n";
    probe_.text += line + "\n";
    code_.clear();
  }

  Strings folders_;
  bool whole_;
  Probe probe_;
  std::vector<SourceToken> code_;
  std::set<std::string> skipped_;
  std::map<std::string, size_t> numbers_;
  size_t read_bytes_ = 0;
  int depth_ = 0;
};

}  // namespace

void Probe::begin_array(const std::string& type) {
  text += fmt::format("#define gpuinfo_has_{0}\nGPUINFO_CONSTANT {1} gpuinfo_{0}[] =\n", arrays++,
                      type);
}

std::vector<Probe> expansion_probes(const std::string& source, const std::string& path,
                                    const Strings& folders) {
  std::vector<Probe> probes;
  for (const bool whole : {true, false}) {
    Expansion expansion(folders, whole);
    expansion.add_file(source, path, true);
    const Probe probe = expansion.finish();
    if (probe.arrays == 0) break;
    if (whole ? probe.text.size() <= kMiB : probes.empty() || probes[0].text != probe.text)
      probes.push_back(probe);
  }
  return probes;
}

bool may_define(const Probe& expansion, const std::string& compiler_options,
                const std::string& type) {
  const Strings words = split(type.substr(0, type.find('<')), " :");
  if (words.empty() || type.find_first_of(";{}#\n") != std::string::npos) return false;
  return expansion.arrays > 1 || contains(expansion.text, "##") ||
         contains(expansion.text + compiler_options, words.back());
}

std::string expanded_source(std::string_view arrays) {
  std::string source;
  for (const std::string& line : split(arrays, std::string_view("\n\0", 2))) {
    if (line.size() >= 2) source += line.substr(1, line.size() - 2) + "\n";
  }
  return replace_all(replace_all(source, "gpuinfo_open", "("), "gpuinfo_close", ")");
}

}  // namespace gpuinfo
