#pragma once

// The checks that need nothing but the log. Each is a file of its own.

#include <memory>

#include "compute/reference/checks/hazard_log.hpp"

namespace vkvet::reference {

std::unique_ptr<Listener> bounds_check(HazardLog& log);
std::unique_ptr<Listener> matrix_alignment_check(HazardLog& log);
std::unique_ptr<Listener> divergence_check(HazardLog& log);
std::unique_ptr<Listener> inactive_lane_check(HazardLog& log);
std::unique_ptr<Listener> undefined_value_check(HazardLog& log);

// Finds no hazard. It notes in a workgroup's result that an open value chose its path.
std::unique_ptr<Listener> open_path_check();

}  // namespace vkvet::reference
