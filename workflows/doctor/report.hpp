#pragma once

#include <span>
#include <string>

#include "base/json/json.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// An examination for a terminal: the counts for each operation, the failures by what cures them, and what to do.
std::string doctor_text(const Run& run);

// runs_document(), so that `import` and `push` take it, with each run's "cures".
Json doctor_json(std::span<const Run> runs);

}  // namespace vkvet
