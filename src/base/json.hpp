#pragma once

#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace nlohmann {

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json();
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

}  // namespace nlohmann

namespace gpuinfo {

using Json = nlohmann::ordered_json;

/// Files that are nested deeper are refused, because copying a value recurses.
constexpr int kDeepestNesting = 64;

/// Serialises to valid UTF-8, whatever bytes the strings hold.
std::string dump(const Json& json, int indent = -1);

/// The member of that name, set to null.
Json& add_member(Json& object, const char* key);
/// Null if `object` lacks the key, or is no object.
const Json* find_member(const Json& object, const char* key);
/// Throws the library's type error for anything but an array.
const Json::array_t& array_items(const Json& json);

template <typename T>
concept JsonList = std::same_as<T, std::vector<typename T::value_type>>;
template <typename T>
concept JsonNullable = std::same_as<T, std::optional<typename T::value_type>>;
/// Json itself is left out, because it converts to every type that has a conversion.
template <typename T>
concept JsonConvertible = !std::same_as<T, Json> && requires(Json & json, T& value) {
  to_json(json, value);
  from_json(json, value);
};

// These two call a type's own conversion directly. The library would find the same one, but its
// search takes a tenth of the build's time.
template <typename T>
void write_value(Json& json, const T& value) {
  if constexpr (JsonNullable<T>) {
    if (value) write_value(json, *value);
  } else if constexpr (JsonList<T>) {
    json = Json::array();
    for (const auto& item : value) write_value(json.emplace_back(), item);
  } else if constexpr (JsonConvertible<T>) {
    to_json(json, value);
  } else {
    json = value;
  }
}

template <typename T>
void read_value(const Json& json, T& value) {
  if constexpr (JsonNullable<T>) {
    value.reset();
    if (!json.is_null()) read_value(json, value.emplace());
  } else if constexpr (JsonList<T>) {
    value.clear();
    for (const Json& item : array_items(json)) read_value(item, value.emplace_back());
  } else if constexpr (JsonConvertible<T>) {
    value = T();
    from_json(json, value);
  } else {
    value = json.get<T>();
  }
}

/// Leaves `field` alone when the key is absent, so that older reports still open.
template <typename T>
void read_field(const Json& json, const char* key, T& field) {
  if (const Json* found = find_member(json, key)) read_value(*found, field);
}

}  // namespace gpuinfo

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUINFO_JSON_WRITE(field) \
  ::gpuinfo::write_value(::gpuinfo::add_member(json, #field), object.field);
#define GPUINFO_JSON_READ(field) ::gpuinfo::read_field(json, #field, object.field);

/// Converts a struct to and from a JSON object with the named fields. Goes inside the struct.
/// They are templates, so that a unit compiles only the conversions that it uses.
#define GPUINFO_JSON(Type, ...)                                                \
  template <std::same_as<::gpuinfo::Json> J>                                   \
  friend void to_json(J& json, const Type& object) {                           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GPUINFO_JSON_WRITE, __VA_ARGS__)) \
  }                                                                            \
  template <std::same_as<::gpuinfo::Json> J>                                   \
  friend void from_json(const J& json, Type& object) {                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GPUINFO_JSON_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)
