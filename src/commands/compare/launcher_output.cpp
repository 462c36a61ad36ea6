#include "commands/compare/launcher_output.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/host_list.hpp"

namespace gpuinfo {

LabelledLine split_label(std::string_view line) {
  std::string_view rest = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  if (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  if (rest.starts_with('[')) {
    // mpirun --tag-output, and kubectl logs --prefix.
    const size_t end = rest.find(']');
    for (const std::string_view mark : {"]<stdout>:", "]<stderr>:", "] "}) {
      if (end != std::string_view::npos && rest.substr(end).starts_with(mark) &&
          (mark != "] " || rest.starts_with("[pod/")))
        return {rest.substr(0, end + 1), rest.substr(end + mark.size())};
    }
    return {"", line};
  }
  const size_t end = std::ranges::find_if_not(rest,
                                              [](unsigned char letter) {
                                                return std::isalnum(letter) || letter == '-' ||
                                                       letter == '_' || letter == '.' ||
                                                       letter == '@' || letter == '/';
                                              }) -
                     rest.begin();
  const std::string_view after = rest.substr(end);
  if (end == 0) return {"", line};
  if (after.starts_with(": ")) return {rest.substr(0, end), after.substr(2)};
  if (after.starts_with(":{") || after.starts_with("\t") || trim(after) == ":")
    return {rest.substr(0, end), after.substr(1)};
  return {"", line};
}

Strings hosts_in_complaint(std::string_view line) {
  struct Complaint {
    std::string_view before, after;  ///< With nothing after them, the hosts end the line.
  };
  constexpr Complaint kComplaints[] = {{"srun: error: ", ": task"},
                                       {"srun: error: Node failure on ", ""},
                                       {" failed on node ", ": "},
                                       {"ssh: connect to host ", " port "},
                                       {"ssh: Could not resolve hostname ", ": "},
                                       {"clush: ", ": exited with exit code"},
                                       {"clush: ", ": command timeout"},
                                       {": ", ": ssh exited with exit code"},
                                       {": ", ": command timeout"},
                                       {"@", ": Permission denied ("},
                                       {"fatal: [", "]: "},
                                       {"", " | UNREACHABLE!"},
                                       {"", " | FAILED"}};
  for (const auto& [before, after] : kComplaints) {
    const size_t found = line.find(before), start = found + before.size();
    if (found == std::string_view::npos) continue;
    const size_t end = after.empty() ? line.size() : line.find(after, start);
    if (end == std::string_view::npos) continue;
    // clush adds their number: "node[1-3] (3)".
    const std::string_view hosts =
        line.substr(start, std::min(end, line.find(" (", start)) - start);
    if (contains(hosts, " ")) continue;
    try {
      constexpr size_t kMostInOneLine = 100'000;
      return expand_host_ranges(hosts, kMostInOneLine);
    } catch (const UsageError&) {
      return {};
    }
  }
  return {};
}

std::string label_without_numbers(std::string_view label) {
  return join(split(label, "0123456789"), "");
}

}  // namespace gpuinfo
