#pragma once

#include "render/formats.hpp"

namespace gpuinfo {

/// How the report of a command is shown.
CommandView view_of(const std::string& command);

// Each is beside its command.
CommandView list_view();
CommandView show_view();
CommandView top_view();
CommandView pick_view();
CommandView topology_view();
CommandView doctor_view();
CommandView kernel_view();
CommandView maps_view();
CommandView bench_view();
CommandView check_view();
CommandView compare_view();

}  // namespace gpuinfo
