// Examines missing libraries and symbols: which library should have provided them, and which other
// copy does.
#pragma once

#include "host/link_map.hpp"

namespace gpuinfo {

/// What is known of whatever loads the program's files.
struct LoaderContext {
  enum class Host {
    executable,  ///< All that will be loaded is in the link map.
    python,      ///< It binds everything at once, and defines Python's own symbols.
    unknown
  };

  Host host = Host::unknown;
  /// Files of the Python environment: copies to suggest, and libraries that may be loaded first.
  Strings shared_objects;
};

/// Moves the link map's faults into the program.
void add_link_faults(LinkMap& map, ObjectFiles& files, const LoaderContext& context,
                     UserProgram& program);

}  // namespace gpuinfo
