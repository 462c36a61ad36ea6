#include "base/host_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"

namespace gpuinfo {
namespace {

/// The digits that end a host's name, as their count and their value.
using HostNumber = std::pair<size_t, uint32_t>;

std::string zero_padded(uint64_t number, size_t width) {
  return fmt::format("{:0{}}", number, width);
}

std::string number_ranges(const std::set<HostNumber>& numbers) {
  Strings ranges;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const auto [width, first] = *next;
    uint64_t last = first;
    while (++next != numbers.end() &&
           zero_padded(next->second, next->first) == zero_padded(last + 1, width))
      ++last;
    ranges.push_back(zero_padded(first, width) +
                     (last > first ? "-" + zero_padded(last, width) : ""));
  }
  return numbers.size() > 1 ? "[" + join(ranges, ",") + "]" : ranges.front();
}

[[noreturn]] void refuse_host_range(std::string_view pattern) {
  throw UsageError(fmt::format("'{}' is not a range of hosts such as node[01-04,07]", pattern));
}

void limit_hosts(uint64_t count, size_t most) {
  if (count > most) throw UsageError(fmt::format("it names more than {} hosts", kMostHosts));
}

/// The numbers between a pair of brackets.
Strings expand_numbers(std::string_view ranges, std::string_view pattern, size_t most) {
  Strings numbers;
  for (const std::string& piece : split(ranges, ",")) {
    const std::string_view range = trim(piece), ends = range.substr(0, range.find('/'));
    const std::string_view low = ends.substr(0, ends.find_first_of("-:"));
    const auto first = parse_integer<uint32_t>(low);
    const auto last = low == ends ? first : parse_integer<uint32_t>(ends.substr(low.size() + 1));
    const uint32_t step =
        ends == range ? 1 : parse_integer<uint32_t>(range.substr(ends.size() + 1)).value_or(0);
    if (!first || !last || *last < *first || step == 0) refuse_host_range(pattern);
    limit_hosts(numbers.size() + (*last - *first) / step + 1, most);
    for (uint64_t number = *first; number <= *last; number += step)
      numbers.push_back(zero_padded(number, low.size()));
  }
  if (numbers.empty()) refuse_host_range(pattern);
  return numbers;
}

Strings expand_host_pattern(std::string_view pattern, size_t most) {
  constexpr size_t kLongestName = 255;
  Strings names = {""};
  for (std::string_view rest = pattern; !rest.empty();) {
    const size_t end = rest.front() == '[' ? rest.find(']') : rest.find_first_of("[]");
    if (end == 0 || (rest.front() == '[' && end == std::string_view::npos))
      refuse_host_range(pattern);
    const Strings parts = rest.front() == '['
                              ? expand_numbers(rest.substr(1, end - 1), pattern, most)
                              : Strings{std::string(rest.substr(0, end))};
    rest.remove_prefix(rest.front() == '[' ? end + 1 : parts.front().size());
    limit_hosts(names.size() * parts.size(), most);
    Strings longer;
    for (const std::string& name : names) {
      for (const std::string& part : parts) {
        if (longer.emplace_back(name + part).size() > kLongestName)
          throw UsageError(fmt::format("a host's name is longer than {} bytes", kLongestName));
      }
    }
    names = std::move(longer);
  }
  return names;
}

}  // namespace

std::string host_ranges(const Strings& hosts) {
  // A name that ends in no number sorts before those that add one to it.
  std::map<std::pair<std::string, bool>, std::set<HostNumber>> by_prefix;
  for (const std::string& host : hosts) {
    const size_t start = host.find_last_not_of("0123456789") + 1;
    if (const auto number = parse_integer<uint32_t>(std::string_view(host).substr(start))) {
      by_prefix[{host.substr(0, start), true}].insert({host.size() - start, *number});
    } else {
      by_prefix.try_emplace({host, false});
    }
  }
  Strings pieces;
  for (const auto& [prefix, numbers] : by_prefix)
    pieces.push_back(prefix.first + (numbers.empty() ? "" : number_ranges(numbers)));
  return join(pieces, ",");
}

std::string pastable_hosts(const std::string& ranges) {
  const std::string names = replace_all(replace_all(ranges, "[", ""), "]", "");
  return shell_quote(names) == names ? ranges : shell_quote(ranges);
}

Strings expand_host_ranges(std::string_view list, size_t most) {
  Strings hosts;
  while (!list.empty()) {
    size_t end = 0;
    for (bool inside = false; end < list.size() && (inside || list[end] != ','); ++end)
      inside = list[end] == '[' || (inside && list[end] != ']');
    if (const std::string_view pattern = trim(list.substr(0, end)); !pattern.empty())
      std::ranges::move(expand_host_pattern(pattern, most - hosts.size()),
                        std::back_inserter(hosts));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return hosts;
}

}  // namespace gpuinfo
