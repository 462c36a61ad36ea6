#include "drivers/cuda/ptx_text.hpp"

#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuinfo::cuda {
namespace {

/// The line that contains the position `at`.
std::string_view line_around(std::string_view text, size_t at) {
  const size_t start = text.rfind('\n', at) + 1;
  return text.substr(start, text.find('\n', at) - start);
}

/// The bytes of a type such as ".u32"; 0 for any other word.
uint64_t width_of(const std::string& word) {
  const bool typed = word.size() > 2 && word[0] == '.' && contains("bsuf", word.substr(1, 1));
  return typed ? parse_integer<uint8_t>(word.substr(2)).value_or(0) / 8 : 0;
}

/// Whether the register that a parameter is loaded into is turned into a global address.
bool is_used_as_address(const std::string& name, std::string_view body) {
  const size_t load = body.find("[" + name + "]");
  if (load == std::string_view::npos) return false;
  const Strings words = split(line_around(body, load), " \t,");
  const auto source =
      std::ranges::find_if(words, [](const std::string& word) { return word[0] == '['; });
  if (source == words.begin() || source == words.end()) return false;
  for (size_t at = body.find("cvta.to.global"); at != std::string_view::npos;
       at = body.find("cvta.to.global", at + 1)) {
    if (split(body.substr(at, body.find(';', at) - at), " \t,").back() == source[-1]) return true;
  }
  return false;
}

}  // namespace

KernelParameter ptx_parameter(const std::string& declaration, std::string_view body) {
  const Strings words = split(replace_all(declaration, ".param", ""), " \t\n");
  KernelParameter parameter{.declaration = join(words, " "), .untyped = true};
  const Strings name = split(words.empty() ? "" : words.back(), "[]");
  if (name.empty()) return parameter;
  parameter.name = name.front();
  for (const std::string& word : words) {
    if (width_of(word) > 0) parameter.type = {word[1] == 'f' ? 'f' : 'i', width_of(word)};
  }
  if (name.size() > 1)
    parameter.type = {'V', parameter.type.bytes * parse_integer<uint16_t>(name[1]).value_or(0)};
  parameter.item_bytes = parameter.type.bytes;
  if (contains(declaration, ".ptr") || is_used_as_address(parameter.name, body))
    return {parameter.name, parameter.declaration, KernelParameter::Passing::buffer};
  return parameter;
}

std::string ptx_target_name(std::string_view ptx) {
  for (size_t at = ptx.find(".target"); at != std::string_view::npos;
       at = ptx.find(".target", at + 1)) {
    const Strings words = split(line_around(ptx, at), " \t,");
    if (words.size() > 1 && words[0] == ".target") return words[1];
  }
  return "";
}

std::optional<std::string> ptx_array(std::string_view ptx, const std::string& name) {
  constexpr uint64_t kLargestPtxArrayBytes = 256 * kMiB;
  const size_t at = ptx.find(" " + name + "[");
  if (at == std::string_view::npos) return std::nullopt;
  const Strings words = split(line_around(ptx, at), " \t[]={},;");
  const auto own = std::ranges::find(words, name);
  if (own == words.begin() || words.end() - own < 2) return std::nullopt;
  const uint64_t width = std::min<uint64_t>(width_of(own[-1]), sizeof(uint64_t));
  const uint64_t size = width * parse_integer<uint32_t>(own[1]).value_or(0);
  if (size > kLargestPtxArrayBytes) return std::nullopt;
  std::string bytes;
  for (auto word = own + 2; word != words.end(); ++word) {
    const auto value = parse_integer<int64_t>(*word).value_or(0);
    bytes.append(reinterpret_cast<const char*>(&value), width);
  }
  // Zeros at the end are left out.
  bytes.resize(size);
  return bytes;
}

}  // namespace gpuinfo::cuda
