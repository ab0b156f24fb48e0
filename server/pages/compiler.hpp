#pragma once

// What a driver's compiler reported of the shaders.

#include "db/runs/runs.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {

// Of all its shaders. Empty if the driver does not count them.
std::optional<std::uint64_t> spills_of(const Result& result);

// {"run", "results", "spilling", "worst": [{"id", "figures"}]}, with the worst result of each kernel and variant, or
// null if the driver counted neither spills nor registers in the run.
Json compiler_json(const Run& run);

}  // namespace vkvet
