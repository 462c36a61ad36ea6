// The saved form of a report. Fields are only ever added: see docs/report.md.
#include "report/report.hpp"

namespace gpuinfo {
namespace {

void write_properties(Json& json, const Properties& properties) {
  for (const Property& property : properties) json["properties"][property.name] = property.value;
}

void read_properties(const Json& json, Properties& properties) {
  const auto found = json.find("properties");
  if (found == json.end()) return;
  for (const auto& [name, value] : found->items()) {
    properties.push_back({.name = name,
                          .label = name,
                          .value = value,
                          .text = value.is_string() ? value.get<std::string>() : dump(value)});
  }
}

/// The members of an object whose names are not in `known`; null if there are none.
Json members_beyond(const Json& json, const Strings& known) {
  Json others;
  if (!json.is_object()) return others;
  for (auto member = json.begin(); member != json.end(); ++member) {
    if (std::ranges::find(known, member.key()) == known.end()) others[member.key()] = *member;
  }
  return others;
}

void write_members(Json& json, const Json& members) {
  if (members.is_object()) json.update(members, /*merge_objects=*/true);
}

}  // namespace

#define GPUINFO_NAMES_TEXT(...) #__VA_ARGS__
#define GPUINFO_NAMES(...) split(GPUINFO_NAMES_TEXT(__VA_ARGS__), ", ")
#define GPUINFO_FIELDS(action, ...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(action, __VA_ARGS__))
#define GPUINFO_PLATFORM_FIELDS index, name, vendor, version, library, device_count
#define GPUINFO_API_FIELDS api, id, driver_version, platform
#define GPUINFO_DEVICE_FIELDS                                                                 \
  name, vendor, type, uuid, pci_address, memory_bytes, memory_used_bytes, memory_free_bytes,  \
      utilization_ratio, temperature_celsius, power_watts, power_limit_watts, parent, serial, \
      compute_capability, cuda_version, vbios, ecc_enabled, best_link, apis, processes
#define GPUINFO_RESULT_FIELDS \
  test, key, device, peer, api, status, reason, parameters, metrics, details
#define GPUINFO_FINDING_FIELDS \
  severity, action, host, device, peer, pci_address, summary, evidence, fix
#define GPUINFO_REPORT_FIELDS                                                               \
  untested_reason, host, started_at, duration_seconds, platforms, devices, checks, results, \
      findings, notes
#define GPUINFO_TOPOLOGY_FIELDS links, pci_tree, numa_nodes

void to_json(Json& json, const Platform& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_PLATFORM_FIELDS)
  write_properties(json, object.properties);
}

void from_json(const Json& json, Platform& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_READ, GPUINFO_PLATFORM_FIELDS)
  read_properties(json, object.properties);
}

void to_json(Json& json, const ApiEntry& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_API_FIELDS)
  write_properties(json, object.properties);
}

void from_json(const Json& json, ApiEntry& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_READ, GPUINFO_API_FIELDS)
  read_properties(json, object.properties);
}

void to_json(Json& json, const Device& object) {
  json["index"] = object.index < 0 ? Json() : Json(object.index);
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_DEVICE_FIELDS)
  if (object.usage) json["usage"] = object.usage;
  if (object.placement) json["placement"] = object.placement;
  write_members(json, object.unknown_fields);
}

void from_json(const Json& json, Device& object) {
  object.index = json.value("index", Json(0)).get<std::optional<int>>().value_or(-1);
  GPUINFO_FIELDS(GPUINFO_JSON_READ, GPUINFO_DEVICE_FIELDS, usage, placement)
  static const Strings known = GPUINFO_NAMES(GPUINFO_DEVICE_FIELDS, index, usage, placement);
  object.unknown_fields = members_beyond(json, known);
}

void to_json(Json& json, const Result& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_RESULT_FIELDS)
  if (object.out_of_memory) json["out_of_memory"] = true;
  write_members(json, object.unknown_fields);
}

void from_json(const Json& json, Result& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_READ, GPUINFO_RESULT_FIELDS, out_of_memory)
  static const Strings known = GPUINFO_NAMES(GPUINFO_RESULT_FIELDS, out_of_memory);
  object.unknown_fields = members_beyond(json, known);
}

void to_json(Json& json, const Finding& object) {
  json["id"] = object.name();
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_FINDING_FIELDS)
  write_members(json, object.unknown_fields);
}

void from_json(const Json& json, Finding& object) {
  const std::string name = json.value("id", "");
  // Reports of release 0.1 have no action, and get the catalogue's.
  object = {.id = finding_named(name).value_or(FindingId::unknown),
            .severity = json.value("severity", Severity::error)};
  if (object.id == FindingId::unknown) object.unknown_name = name;
  GPUINFO_FIELDS(GPUINFO_JSON_READ, GPUINFO_FINDING_FIELDS)
  static const Strings known = GPUINFO_NAMES(GPUINFO_FINDING_FIELDS, id);
  object.unknown_fields = members_beyond(json, known);
}

void to_json(Json& json, const Report& object) {
  json = {{"schema_version", kSchemaVersion},  {"gpuinfo_version", object.version()},
          {"command", object.command},         {"status", object.verdict()},
          {"summary", object.summary() + "."}, {"action", object.action()}};
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_REPORT_FIELDS)
  write_members(json, object.unknown_fields);
  if (object.command != "topology") return;
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_TOPOLOGY_FIELDS)
}

void from_json(const Json& json, Report& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_READ, command, GPUINFO_REPORT_FIELDS, GPUINFO_TOPOLOGY_FIELDS)
  object.saved = json.get<SavedHeading>();
  static const Strings known =
      GPUINFO_NAMES(GPUINFO_REPORT_FIELDS, GPUINFO_TOPOLOGY_FIELDS, schema_version, gpuinfo_version,
                    command, status, summary, action);
  static const Strings of_host = GPUINFO_NAMES(name, kernel, slurm_node);
  object.unknown_fields = members_beyond(json, known);
  if (Json more = members_beyond(json.value("host", Json()), of_host); !more.is_null())
    object.unknown_fields["host"] = std::move(more);
}

}  // namespace gpuinfo
