#include "base/json.hpp"

namespace gpuinfo {

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json& add_member(Json& object, const char* key) { return object[key] = nullptr; }

const Json* find_member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? nullptr : &*found;
}

const Json::array_t& array_items(const Json& json) {
  if (!json.is_array()) json.get<Json::array_t>();  // Throws, and names the type that it found.
  return json.get_ref<const Json::array_t&>();
}

}  // namespace gpuinfo
