#include "diagnosis/fleet/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "diagnosis/fleet/odd_gpus.hpp"
#include "diagnosis/fleet/odd_nodes.hpp"

namespace gpuinfo {
namespace {

constexpr double kOneDaySeconds = 86400;

std::string describe_report_age(double seconds) {
  return seconds < 2 * kOneDaySeconds ? format_seconds(seconds)
                                      : fmt::format("{:.0f} days", seconds / kOneDaySeconds);
}

class FleetJudgement {
 public:
  FleetJudgement(FleetEvidence& evidence, const FleetPolicy& policy)
      : evidence_(evidence), records_(evidence.records), policy_(policy) {}

  Report run() {
    mark_stale_reports();
    add_own_verdicts();
    add_all(silent_node_findings(records_, evidence_.unreadable, evidence_.expected));
    add_all(odd_count_findings(records_));
    FleetSpeeds speeds = compare_speeds(records_, policy_.tolerance);
    add_all(odd_gpu_findings(records_, speeds.slow));
    add_all(odd_driver_findings(records_, speeds.slow));
    if (!speeds.results.empty()) note_busy_gpus();
    std::ranges::move(evidence_.notes, std::back_inserter(report_.notes));
    report_.results.push_back(totals());
    std::ranges::move(speeds.results, std::back_inserter(report_.results));
    return std::move(report_);
  }

 private:
  /// Sorts the most serious first.
  using ActionAndCause = std::tuple<Severity, Action, std::string>;
  struct Affected {
    Strings hosts;
    size_t unnamed = 0;
  };

  void add(NodeFinding one) {
    Finding& finding = one.finding;
    Affected& affected = affected_[{finding.severity, finding.action, one.cause}];
    if (finding.host) {
      // Several reports of one node may say the same.
      if (!said_
               .emplace(*finding.host, finding.id, finding.action,
                        std::hash<std::string>()(finding.summary + join(finding.evidence, "")))
               .second)
        return;
      affected.hosts.push_back(*finding.host);
      NodeState& state = states_[*finding.host];
      state = std::max(state, one.state);
    } else {
      ++affected.unnamed;
    }
    report_.findings.push_back(std::move(finding));
  }

  void add_all(std::vector<NodeFinding> findings) {
    for (NodeFinding& finding : findings) add(std::move(finding));
  }

  void mark_stale_reports() {
    constexpr double kClockErrorSeconds = 3600;
    for (NodeRecord& node : records_.nodes) {
      // A date in the future must not make the others old, and does not give the report's age.
      if (node.started_seconds <= policy_.now_seconds + kClockErrorSeconds) {
        latest_seconds_ = std::max(latest_seconds_, node.started_seconds.value_or(0));
      } else if (policy_.max_age_seconds) {
        node.started_seconds.reset();
      }
    }
    if (policy_.max_age_seconds) latest_seconds_ = policy_.now_seconds;
    // A report without a date cannot show that it is as recent as was asked for.
    for (NodeRecord& node : records_.nodes)
      node.stale = node.started_seconds ? latest_seconds_ - *node.started_seconds >
                                              policy_.max_age_seconds.value_or(kOneDaySeconds)
                                        : policy_.max_age_seconds.has_value();
    if (const double age = policy_.now_seconds - latest_seconds_;
        latest_seconds_ > 0 && age > kOneDaySeconds)
      report_.notes.push_back({"The newest report is " + describe_report_age(age) +
                               " old. To fail old reports, give --max-age."});
  }

  NodeFinding stale_node(const NodeRecord& node) const {
    const bool in_future = !node.started_seconds && parse_utc(node.started_at);
    const std::string age = node.started_seconds
                                ? describe_report_age(latest_seconds_ - *node.started_seconds) +
                                      (policy_.max_age_seconds ? " old" : " older than the newest")
                            : in_future ? "dated in the future"
                                        : "of unknown age";
    return {
        {.id = FindingId::node_stale,
         .summary = fmt::format("{} has only a report that is {}", node.name, age),
         .evidence = {node.started_seconds ? "it was started at " + node.started_at
                                           : "its started_at is '" + node.started_at + "'"},
         .fix =
             in_future
                 ? "Correct the clock of that node or of this machine, and check that node again."
                 : "Check that node again, or allow older reports with --max-age.",
         .host = node.name},
        std::string(finding_kind(FindingId::node_stale).name),
        NodeState::untested};
  }

  /// Every recent report of a node counts, because a later pass does not undo a wrong result.
  void add_node(const std::vector<NodeRecord*>& reports) {
    const NodeRecord& newest =
        **std::ranges::max_element(reports, {}, &NodeRecord::started_seconds);
    NodeState& state = states_[newest.name];
    bool recent = false, tested = false;
    for (NodeRecord* node : reports) {
      recent |= !node->stale;
      tested |= !node->stale && node->tested;
    }
    for (NodeRecord* node : reports) {
      // What an old report found stands until a newer test says otherwise.
      if (!node->stale || (!tested && node == &newest)) add_all(std::move(node->findings));
    }
    if (!recent) add(stale_node(newest));
    if (!tested && state < NodeState::untested)
      add(untested_node(newest.name,
                        fmt::format("its report comes from gpuinfo {}, and has no test "
                                    "that ran on a device",
                                    newest.command)));
  }

  void add_own_verdicts() {
    std::map<std::string_view, std::vector<NodeRecord*>> by_name;
    for (NodeRecord& node : records_.nodes) by_name[node.name].push_back(&node);
    Strings repeated;
    for (const auto& [name, reports] : by_name) {
      add_node(reports);
      if (reports.size() > 1) repeated.emplace_back(name);
    }
    if (!repeated.empty())
      report_.notes.push_back(
          {"These nodes sent several reports, and every recent report counts: " +
           host_ranges(repeated) + "."});
  }

  void note_busy_gpus() {
    Strings hosts;
    for (const DeviceRecord& device : records_.devices) {
      if (device.busy && !device.node->stale) hosts.push_back(device.node->name);
    }
    if (!hosts.empty())
      report_.notes.push_back({"Other programs were using GPUs on " + host_ranges(hosts) +
                               ", so the speed of those GPUs was not compared."});
  }

  Json actions() {
    Json all = Json::array();
    for (auto& [cause, affected] : affected_) {
      Strings& hosts = affected.hosts;
      std::ranges::sort(hosts);
      hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
      all.push_back({{"severity", std::get<Severity>(cause)},
                     {"action", std::get<Action>(cause)},
                     {"cause", std::get<std::string>(cause)},
                     {"nodes", hosts.size()},
                     {"hosts", host_ranges(hosts)},
                     {"unnamed", affected.unnamed}});
    }
    return all;
  }

  Result totals() {
    std::map<NodeState, Strings> hosts;
    for (const auto& [name, state] : states_) hosts[state].push_back(name);
    Result result{.test = "compare",
                  .key = "compare",
                  .metrics = {{"reports", records_.nodes.size()},
                              {"devices_compared", records_.devices.size()},
                              {"nodes", states_.size()}},
                  .details = {{"remark", count_of(records_.nodes.size(), "report") + " with " +
                                             count_of(records_.devices.size(), "device")}}};
    Strings counts;
    using enum NodeState;
    for (const NodeState state : {good, warned, failed, untested, silent}) {
      result.metrics["nodes_" + name_of(state)] = hosts[state].size();
      result.details["hosts"][name_of(state)] = host_ranges(hosts[state]);
      counts.push_back(fmt::format("{} {}", hosts[state].size(),
                                   state == silent ? "without a report" : name_of(state)));
    }
    result.details["actions"] = actions();
    report_.caveat = count_of(states_.size(), "node") + ": " + join(counts, ", ");
    result.details["counts"] = *report_.caveat;
    report_.coverage = fmt::format(
        "{} good, based on {}",
        states_.size() == 1 ? "1 node is" : fmt::format("All {} nodes are", states_.size()),
        result.details["remark"].get<std::string>());
    if (states_.empty()) report_.untested_reason = "no node tested anything";
    return result;
  }

  FleetEvidence& evidence_;
  FleetRecords& records_;
  const FleetPolicy& policy_;
  Report report_;
  double latest_seconds_ = 0;  ///< What the age of a report is counted from.
  std::map<std::string, NodeState> states_;
  std::map<ActionAndCause, Affected, std::greater<>> affected_;
  std::set<std::tuple<std::string, FindingId, Action, size_t>> said_;
};

}  // namespace

Report judge_fleet(FleetEvidence& evidence, const FleetPolicy& policy) {
  return FleetJudgement(evidence, policy).run();
}

}  // namespace gpuinfo
