#include "commands/check/config_syntax.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>
#include <sstream>

#include "base/errors.hpp"
#include "base/json.hpp"

// toml++ 3.3 asserts on some malformed keys, which it refuses properly without the assertions.
#define TOML_ASSERT(expression) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

namespace gpuinfo {
namespace {

/// Ends a key that was rewritten, before a number that keeps it apart from its repeats.
constexpr char kRepeatMark = '\0';

class ConfigText {
 public:
  explicit ConfigText(const std::string& text) {
    std::istringstream stream(valid_utf8(text));
    for (std::string line; std::getline(stream, line);) lines_.push_back(line);
  }

  std::vector<ConfigEntry> entries() {
    std::vector<ConfigEntry> found;
    add_entries(parse(), "", found);
    std::ranges::stable_sort(found, {}, &ConfigEntry::line);
    return found;
  }

 private:
  toml::table parse_first(size_t count) const {
    return toml::parse(join({lines_.begin(), lines_.begin() + static_cast<long>(count)}, "\n") +
                       "\n");
  }

  bool starts_statement(size_t line) const {
    try {
      parse_first(line);
      return true;
    } catch (const toml::parse_error&) {
      return false;
    }
  }

  toml::table parse() {
    // Each statement that is rewritten costs another pass over the text.
    constexpr size_t kMostLooseLines = 500, kMostLooseBytes = 65536;
    const bool small =
        lines_.size() <= kMostLooseLines && join(lines_, "").size() <= kMostLooseBytes;
    for (std::set<size_t> rewritten;;) {
      try {
        return parse_first(lines_.size());
      } catch (const toml::parse_error& error) {
        size_t line = std::clamp<size_t>(error.source().begin.line, 1, lines_.size()) - 1;
        while (small && !starts_statement(line)) --line;
        if (!small || !rewritten.insert(line).second || !rewrite_loose(line))
          throw UsageError(fmt::format("line {}: {}", line + 1, error.description()));
      }
    }
  }

  /// Turns the statement at this line into TOML, if it is one that CLI11's looser reader takes.
  bool rewrite_loose(size_t line) {
    const auto without_comment = [](const std::string& text) {
      return std::string(trim(text.substr(0, text.find('#'))));
    };
    std::string statement = without_comment(std::exchange(lines_[line], ""));
    const auto count = [&statement](char letter) { return std::ranges::count(statement, letter); };
    // A table that is opened again holds the same keys as any other that is allowed.
    if (statement.starts_with(';') || statement == "[check]" || lowercase(statement) == "[default]")
      return true;
    for (size_t next = line + 1; count('[') > count(']') && next < lines_.size(); ++next)
      statement += " " + without_comment(std::exchange(lines_[next], ""));
    if (statement.starts_with('[') || statement.ends_with('=') || count('[') != count(']') ||
        count('"') % 2 != 0 || (count('"') == 0 && count('\'') % 2 != 0))
      return false;
    if (statement.ends_with(']'))
      statement.replace(statement.find_last_not_of(", \t]") + 1, std::string::npos, "]");
    std::istringstream stream(statement);
    for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(stream))
      lines_[line] =
          dump(item.fullname() + kRepeatMark + std::to_string(line)) + " = " + dump(item.inputs);
    return true;
  }

  /// As it was typed, because the version 550.10 is not the number 550.1.
  std::string typed_text(const toml::source_region& place) const {
    std::string text;
    std::string_view rest = lines_.at(place.begin.line - 1);
    for (size_t column = 1; !rest.empty(); ++column) {
      const char32_t code = take_code_point(rest);
      if (column >= place.begin.column && code != '_') append_code_point(text, code);
    }
    return text.substr(0, text.find_first_of(" \t,]}#"));
  }

  std::string value_text(const toml::node& value) const {
    if (const auto* text = value.as_string()) return text->get();
    if (const auto* number = value.as_integer()) return std::to_string(number->get());
    if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
    if (!value.is_value())
      throw UsageError(
          fmt::format("line {}: an array may hold only plain values", value.source().begin.line));
    const std::string typed = typed_text(value.source());
    return value.is_floating_point() && contains_any_case(typed, "e")
               ? fmt::format("{}", value.as_floating_point()->get())
               : typed;
  }

  void add_entries(const toml::table& table, const std::string& path,
                   std::vector<ConfigEntry>& found) const {
    for (const auto& [name, value] : table) {
      const std::string key =
          path + std::string(name.str().substr(0, name.str().find(kRepeatMark)));
      if (value.is_table()) {
        add_entries(*value.as_table(), key + ".", found);
      } else if (value.is_array_of_tables()) {
        for (const toml::node& one : *value.as_array())
          add_entries(*one.as_table(), key + ".", found);
      } else {
        ConfigEntry& entry = found.emplace_back(ConfigEntry{key, {}, value.source().begin.line});
        if (!value.is_array()) entry.values = {value_text(value)};
        if (!value.is_array()) continue;
        for (const toml::node& one : *value.as_array()) entry.values.push_back(value_text(one));
      }
    }
  }

  Strings lines_;
};

}  // namespace

std::vector<ConfigEntry> parse_config(const std::string& text) {
  // Each part of a dotted key is a level of recursion, which toml++ does not limit.
  constexpr long kMostDots = 4000;
  if (std::ranges::count(text, '.') > kMostDots)
    throw UsageError(fmt::format("it has more than {} dots, which is too many keys", kMostDots));
  return ConfigText(text).entries();
}

}  // namespace gpuinfo
