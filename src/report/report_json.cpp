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
    properties.push_back({.name = name, .label = name, .value = value, .text = dump(value)});
  }
}

}  // namespace

#define GPUINFO_FIELDS(action, ...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(action, __VA_ARGS__))
#define GPUINFO_PLATFORM_FIELDS index, name, vendor, version, library, device_count
#define GPUINFO_API_FIELDS api, id, driver_version, platform
#define GPUINFO_DEVICE_FIELDS                                                    \
  index, name, vendor, type, uuid, pci_address, memory_bytes, memory_used_bytes, \
      temperature_celsius, power_watts, parent, apis
#define GPUINFO_REPORT_FIELDS \
  untested_reason, host, started_at, duration_seconds, platforms, devices, results, findings, notes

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
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_DEVICE_FIELDS)
}

void from_json(const Json& json, Device& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_READ, GPUINFO_DEVICE_FIELDS)
}

void to_json(Json& json, const Report& object) {
  json = {{"schema_version", kSchemaVersion},
          {"gpuinfo_version", GPUINFO_VERSION},
          {"command", object.command},
          {"status", object.verdict()}};
  GPUINFO_FIELDS(GPUINFO_JSON_WRITE, GPUINFO_REPORT_FIELDS)
}

void from_json(const Json& json, Report& object) {
  GPUINFO_FIELDS(GPUINFO_JSON_READ, command, GPUINFO_REPORT_FIELDS)
}

}  // namespace gpuinfo
