#include "diagnosis/peer_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/peer_tests.hpp"
#include "snapshot/connection.hpp"

namespace gpuinfo {

std::optional<Check> peers_check(const Evidence& evidence, const PhysicalDevice& known,
                                 const Policy& policy) {
  const Snapshot& snapshot = evidence.snapshot;
  Scope::Devices candidates;
  std::ranges::copy_if(evidence.scope.selected, std::back_inserter(candidates),
                       [&known](const PhysicalDevice* other) {
                         return other->vendor == known.vendor && other->has_links();
                       });
  const Scope::Devices gpus = whole_gpus(snapshot, candidates);
  const auto is_itself = [&](const PhysicalDevice* gpu) { return gpu == &snapshot.whole(known); };
  if (gpus.size() < 2 || std::ranges::none_of(gpus, is_itself)) return std::nullopt;
  Check check{name_of(CheckName::peers), known.index(), CheckState::not_applicable,
              "copies between GPUs are tested by check --level sweep"};
  if (policy.purpose != Purpose::check || policy.level < Level::sweep) return check;
  std::set<int> verified, through_host;
  std::optional<std::string> left_out;
  for (const Result& result : evidence.results) {
    if (!result.peer || (result.device != known.index() && result.peer != known.index())) continue;
    const int other = result.device == known.index() ? *result.peer : *result.device;
    const auto details = result.details.get<TransferDetails>();
    if (details.no_peer_access) through_host.insert(other);
    if (result.status == Status::pass) verified.insert(other);
    if (result.status == Status::pass ||
        (result.status == Status::skipped && details.no_peer_access && !result.out_of_memory))
      continue;
    const std::string what =
        fmt::format("{} with device {}: {}", result.key, other, result.reason.value_or(""));
    const auto blames_other = [other](const Finding& fault) {
      return fault.device == other && !fault.peer && fault.severity > Severity::info &&
             (check_of(fault) == CheckName::peers || check_of(fault) == CheckName::tests);
    };
    if (result.status == Status::fail && !details.unconfirmed &&
        std::ranges::none_of(evidence.faults, blames_other))
      return Check{check.name, check.device, CheckState::fail, what};
    if (!left_out) left_out = what;
  }
  if (!left_out && verified.size() + 1 < gpus.size())
    left_out = fmt::format("copies with {} of the other GPUs were not tested",
                           gpus.size() - 1 - verified.size());
  check.state = left_out ? CheckState::unknown : CheckState::pass;
  check.detail = left_out.value_or(fmt::format(
      "copies to and from {} arrived intact{}", count_of(verified.size(), "other GPU"),
      through_host.empty()
          ? ""
          : fmt::format("; {} of them without peer access, which is normal", through_host.size())));
  return check;
}

}  // namespace gpuinfo
