#pragma once

#include <optional>

#include "compute/reference/dispatch.hpp"
#include "compute/reference/shader.hpp"

namespace vkvet {

// The module with the dispatch's grid as a constant wherever it reads the number of workgroups, so that it computes the
// same when the dispatch is cut into pieces. Empty if it reaches that number by more than loads and access chains.
std::optional<std::vector<std::uint32_t>> with_fixed_grid(const reference::Shader& shader,
                                                          std::span<const std::uint32_t> spirv,
                                                          const reference::Dispatch& dispatch);

}  // namespace vkvet
