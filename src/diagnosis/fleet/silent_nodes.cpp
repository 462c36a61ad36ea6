#include "diagnosis/fleet/silent_nodes.hpp"

#include <algorithm>

namespace gpuinfo {
namespace {

/// "a.b.c", "a.b" and "a". An address has only itself.
Strings with_less_domain(const std::string& name) {
  Strings forms = {lowercase(name)};
  if (forms[0].ends_with('.')) forms[0].pop_back();
  if (all_digits(replace_all(name, ".", ""))) return forms;
  while (contains(forms.back(), "."))
    forms.push_back(forms.back().substr(0, forms.back().rfind('.')));
  return forms;
}

class HostIndex {
 public:
  /// False if the host is there already.
  bool add(const ExpectedHost& host) {
    if (whole_.contains(with_less_domain(host.names.front()).front())) return false;
    for (const std::string& name : host.names) {
      const Strings forms = with_less_domain(name);
      whole_.emplace(forms.front(), &host);
      for (size_t i = 1; i < forms.size(); ++i) {
        // A short name that several hosts share matches none of them.
        if (const auto [entry, fresh] = shortened_.emplace(forms[i], &host); entry->second != &host)
          entry->second = nullptr;
      }
    }
    return true;
  }

  const ExpectedHost* find(const std::string& name) const {
    const Strings forms = with_less_domain(name);
    for (const std::string& form : forms) {
      if (const auto found = whole_.find(form); found != whole_.end()) return found->second;
    }
    const auto found = shortened_.find(forms.front());
    return found == shortened_.end() ? nullptr : found->second;
  }

 private:
  std::map<std::string, const ExpectedHost*> whole_, shortened_;
};

NodeFinding silent_node(Finding finding) {
  const std::string cause = finding.name();
  return {std::move(finding), cause, NodeState::silent};
}

}  // namespace

std::vector<NodeFinding> silent_node_findings(const FleetRecords& records,
                                              const std::vector<UnreadableReport>& unreadable,
                                              const std::vector<ExpectedHost>& expected) {
  const bool listed = !expected.empty() && expected.front().listed;
  HostIndex index;
  std::set<const ExpectedHost*> unheard;
  for (const ExpectedHost& host : expected) {
    // A launcher may spell a host of the user's list in another way.
    if ((host.listed || !index.find(host.names.front())) && index.add(host)) unheard.insert(&host);
  }
  for (const NodeRecord& node : records.nodes) {
    const ExpectedHost* host = index.find(node.name);
    for (const std::string& name : node.other_names) {
      const ExpectedHost* other = index.find(name);
      if (!host || (other && !other->listed)) unheard.erase(other);
      if (!host) host = other;
    }
    unheard.erase(host);
  }
  std::vector<NodeFinding> findings;
  for (const UnreadableReport& report : unreadable) {
    const ExpectedHost* host = report.node ? index.find(*report.node) : nullptr;
    unheard.erase(host);
    const auto name = listed && report.named_after_file && !host ? std::nullopt : report.node;
    findings.push_back(
        silent_node({.id = FindingId::node_unreadable,
                     .summary = name ? *name + " sent a report that cannot be read"
                                     : report.origin + " cannot be read as a report",
                     .evidence = {report.origin + ": " + report.problem},
                     .fix = "Check that node again, and keep the whole output of --json.",
                     .host = name}));
  }
  for (const ExpectedHost* host : unheard)
    findings.push_back(
        silent_node({.id = FindingId::node_missing,
                     .summary = host->names.front() + " sent no report",
                     .evidence = {host->evidence},
                     .fix = "Check that the node is up, and that gpuinfo runs on it.",
                     .host = host->names.front()}));
  return findings;
}

}  // namespace gpuinfo
