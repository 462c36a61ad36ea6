#pragma once

#include "base/json.hpp"
#include "base/text.hpp"

namespace gpuinfo {

/// Replaces these names, the names of home folders and the users of processes with USER, in the
/// JSON of a saved snapshot.
void remove_user_names(Json& json, const Strings& user_names);

}  // namespace gpuinfo
