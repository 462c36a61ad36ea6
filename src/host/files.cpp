#include "host/files.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "host/descriptor.hpp"

namespace gpuinfo {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

std::string system_path(std::string_view path) {
  return environment_variable("GPUINFO_SYSROOT").value_or("").append(path);
}

std::optional<std::string> read_file(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 65536> block;
  while (text.size() < limit) {
    const ssize_t got = read(file.get(), block.data(), std::min(block.size(), limit - text.size()));
    if (got == 0) break;
    if (got < 0) return std::nullopt;
    text.append(block.data(), static_cast<size_t>(got));
  }
  return text;
}

std::optional<std::string> read_system_text(std::string_view path) {
  const auto text = read_file(system_path(path));
  return text ? std::optional<std::string>(trim(*text)) : std::nullopt;
}

std::optional<int64_t> read_system_number(std::string_view path) {
  const std::string text = read_system_text(path).value_or("");
  return text.starts_with("0x") ? parse_integer<int64_t>(text.substr(2), 16)
                                : parse_integer<int64_t>(text);
}

std::map<std::string, uint64_t> parse_counters(std::string_view text) {
  std::map<std::string, uint64_t> counters;
  for (const std::string& line : split(text, "\n")) {
    const Strings words = split(line, ": \t");
    const bool in_kib = words.size() == 3 && words[2] == "kB";
    const auto number =
        words.size() == 2 || in_kib ? parse_integer<uint64_t>(words[1]) : std::nullopt;
    if (number) counters[words[0]] = *number * (in_kib ? kKiB : 1);
  }
  return counters;
}

std::map<std::string, uint64_t> read_system_counters(std::string_view path) {
  return parse_counters(read_system_text(path).value_or(""));
}

std::string status_word(const std::string& status, const std::string& name) {
  const size_t line = status.find("\n" + name + ":");
  if (line == std::string::npos) return "";
  const Strings words = split(std::string_view(status).substr(line, 64), " \t\n");
  return words.size() > 1 ? words[1] : "";
}

Strings list_folder(const std::string& path) {
  Strings names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const auto resolved = std::filesystem::canonical(path, error);
  return error ? path : resolved.string();
}

bool write_all(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
      continue;
    }
    pollfd writable{fd, POLLOUT, 0};
    if (errno != EAGAIN || poll(&writable, 1, -1) < 0) return false;
  }
  return true;
}

}  // namespace gpuinfo
