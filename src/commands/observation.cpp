#include "commands/observation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/json_walk.hpp"
#include "commands/snapshot_privacy.hpp"
#include "diagnosis/judge.hpp"
#include "inventory/join.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo {
namespace {

/// Adds the fields that an older snapshot lacks, marked as not read.
void migrate_snapshot(Json& saved) {
  if (saved["snapshot_version"] >= 4 || !saved["snapshot"].is_object()) return;
  for_each_with("fix", saved["tests"], [](Json& finding) { finding["host"] = nullptr; });
  for_each_with("lacks_pci_domain", saved, [](Json& device) { device["vbios"] = nullptr; });
  if (saved["snapshot_version"] >= 3) return;
  saved["snapshot"].update({{"programs", ProgramSetup{}}, {"topology", Topology{}}});
  for_each_with("peaks", saved, [](Json& device) { device["peers"] = nullptr; });
  for_each_with("to_switch", saved, [](Json& links) {
    links.update({{"peers", Strings{}}, {"link_bytes_per_second", nullptr}});
  });
  for (const char* field : {"metrics", "evidence"})
    for_each_with(field, saved["tests"], [](Json& entry) { entry["peer"] = nullptr; });
  if (saved["snapshot_version"] >= 2) return;
  for_each_with("compute_processes", saved, [](Json& sensors) {
    sensors["memory_free_bytes"] = sensors["processes"] =
        NoValue{Absence::unsupported, "the snapshot is from a release that did not read this"};
    sensors["settings"] = GpuSettings{};
  });
}

Json parse_json(const std::string& text) {
  if (trim(text).empty()) throw UsageError("it is empty");

  try {
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > kDeepestNesting) throw UsageError("it is nested deeper than 64 levels");
      return true;
    });
  } catch (const Json::parse_error& error) {
    const bool cut_short = trim(text).starts_with('{') && error.byte > trim(text).size();
    throw UsageError(cut_short ? "it is truncated"
                               : fmt::format("it is not valid JSON, at byte {}", error.byte));
  }
}

/// A missing field would get a default that looks healthy, so every field must be present.
void require_fields(const Json& expected, const Json& given, const std::string& place) {
  if (!expected.is_structured()) return;
  size_t position = 0;
  for (const auto& item : expected.items()) {
    const std::string path = place + "/" + item.key();
    if (expected.is_object() ? !given.contains(item.key()) : position >= given.size())
      throw UsageError("it has no " + path);
    require_fields(item.value(), expected.is_object() ? given[item.key()] : given.at(position++),
                   path);
  }
}

/// A test's result holds only for the API that it ran through.
void require_same_apis(const Observation& observation, const Selection& selection) {
  for (const PhysicalDevice& known : observation.snapshot.devices) {
    const std::vector<Api> named = selection.named_apis(known.device);
    std::set<Api> tested;
    for (const Result& result : observation.tests.results) {
      if (result.device == known.index() && result.api) tested.insert(*result.api);
    }
    if (named.empty() || tested.empty() || std::ranges::equal(named, tested) ||
        named == observation.selection.named_apis(known.device))
      continue;
    Strings names;
    for (const Api api : tested) names.push_back(name_of(api));
    throw UsageError(
        fmt::format("the snapshot's tests of device {} ran through {}; for another API, save a "
                    "snapshot with that --api",
                    known.device.index, join(names, " and ")));
  }
}

Json saved_form(const Observation& observation) {
  Strings selectors;
  for (const Selector& selector : observation.selection.selectors)
    selectors.push_back(selector.text());
  return {{"snapshot_version", kSnapshotVersion},
          {"gpuinfo_version", GPUINFO_VERSION},
          {"level", observation.level},
          {"selectors", selectors},
          {"api", observation.selection.api},
          {"snapshot", observation.snapshot},
          {"tests", observation.tests}};
}

void check_references(const Observation& saved) {
  const auto known = [&saved](std::optional<int> device) {
    return !device || (*device >= 0 && *device < std::ssize(saved.snapshot.devices));
  };
  const auto consistent = [&known](const Result& result) {
    return result.device && known(result.device) && known(result.peer) &&
           result.peer != result.device && result.parameters.is_object() &&
           result.metrics.is_object() && result.details.is_object();
  };
  if (!std::ranges::all_of(saved.tests.results, consistent) ||
      !std::ranges::all_of(saved.tests.findings, known, &Finding::device) ||
      !std::ranges::all_of(saved.tests.findings, known, &Finding::peer) ||
      !std::ranges::all_of(saved.tests.notes, known, &Note::device))
    throw UsageError("it is damaged: its tests do not match its devices");
}

}  // namespace

std::string write_observation(const Observation& observation, const Strings& user_names) {
  Json json = saved_form(observation);
  remove_user_names(json, user_names);
  return dump(json, 1) + "\n";
}

Observation parse_observation(const std::string& text) {
  Json json = parse_json(text);
  if (json.contains("schema_version"))
    throw UsageError("it is a report, not a snapshot; make one with --save-snapshot");
  const auto version = json.find("snapshot_version");
  if (version == json.end() || !version->is_number() || *version < 1)
    throw UsageError("it is not a gpuinfo snapshot");
  if (*version > kSnapshotVersion)
    throw UsageError(
        fmt::format("its version {} is newer than this gpuinfo reads ({}); update gpuinfo",
                    dump(*version), kSnapshotVersion));
  migrate_snapshot(json);
  Observation saved;
  try {
    saved = {json.at("snapshot"), json.at("tests"), json.at("level"), {.api = json.at("api")}};
    for (const std::string& selector : json.at("selectors").get<Strings>())
      saved.selection.selectors.emplace_back(selector);
    require_fields(saved_form(saved), json, "");
    for (const Result& result : saved.tests.results) {
      if (result.peer) result.details.get<TransferDetails>();
    }
    join_devices(saved.snapshot);
  } catch (const std::exception& error) {
    throw UsageError(std::string("it is damaged: ") + error.what());
  }
  check_references(saved);
  return saved;
}

Report judge_observation(const Observation& observation, Policy policy) {
  if (policy.selection.selectors.empty())
    policy.selection.selectors = observation.selection.selectors;
  if (policy.selection.api == ApiChoice::automatic)
    policy.selection.api = observation.selection.api;
  require_same_apis(observation, policy.selection);
  Report report = judge(observation.snapshot, observation.tests, policy);
  report.host = observation.snapshot.host;
  report.started_at = observation.snapshot.taken_at;
  return report;
}

}  // namespace gpuinfo
