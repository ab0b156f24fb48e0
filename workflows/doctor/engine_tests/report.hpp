#pragma once

#include "base/json/json.hpp"
#include "workflows/doctor/engine_tests/examination.hpp"

namespace vkvet {

// For a terminal: the counts for each operation, the failures by what cures them, and what to do.
std::string examination_text(const Examination& examination);

// runs_document(), so that `import` and `push` take it, with each run's "cures".
Json examinations_json(std::span<const Examination> examinations);

}  // namespace vkvet
