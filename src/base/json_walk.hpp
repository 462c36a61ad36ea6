#pragma once

#include <functional>

#include "base/json.hpp"

namespace gpuinfo {

/// Calls `visit` for each object that has this field, which finds the saved values of one type.
inline void for_each_with(const char* field, Json& json, const std::function<void(Json&)>& visit) {
  if (json.is_object() && json.contains(field)) return visit(json);
  if (!json.is_structured()) return;
  for (Json& member : json) for_each_with(field, member, visit);
}

}  // namespace gpuinfo
