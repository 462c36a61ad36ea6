#include "render/screen.hpp"

#include <fmt/format.h>

#include "render/page.hpp"

namespace gpuinfo {
namespace {

size_t width_without_colors(std::string line) {
  for (size_t at = 0; (at = line.find('\033', at)) != std::string::npos;)
    line.erase(at, line.find('m', at) - at + 1);
  return display_width(line);
}

}  // namespace

std::string repaint(const Strings& before, const Strings& now, size_t width) {
  std::string text;
  for (size_t i = 0; i < now.size(); ++i) {
    if (i < before.size() && before[i] == now[i]) continue;
    // After a full line the cursor stands on its last character, which would be erased too.
    text += fmt::format("\033[{};1H{}{}", i + 1, now[i],
                        width_without_colors(now[i]) < width ? "\033[K" : "");
  }
  if (before.size() > now.size()) text += fmt::format("\033[{};1H\033[J", now.size() + 1);
  return text;
}

}  // namespace gpuinfo
