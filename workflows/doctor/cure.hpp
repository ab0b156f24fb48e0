#pragma once

// Finds the fewest switches that make a failing case pass.

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "quirks/model/capabilities.hpp"

namespace vkvet {

// Settings from kGgmlSwitches.
using Switches = std::vector<std::string_view>;

// ggml draws new inputs each time, so neither one failure nor one pass proves anything.
inline constexpr unsigned kTriesToConfirm = 3;

// The switches that can change anything on this device, in the order to try them.
Switches switches_to_try(const Capabilities& capabilities);

// Tries each candidate alone, in order; then all together, and leaves out every one that is not needed, the last first.
// `passes` runs the case once. What is returned has passed kTriesToConfirm times out of as many.
std::optional<Switches> find_cure(const Switches& candidates, const std::function<bool(const Switches&)>& passes);

}  // namespace vkvet
