#pragma once

// What the author of a report has found out, in their own words. Each is one sentence, cut short if it is long.

#include <optional>
#include <string>

#include "workflows/explain/reading/story.hpp"

namespace vkvet {

// What avoids the fault. To give Vulkan up is no cure.
std::optional<std::string> cure_told(const Story& story);

// What the author has traced the fault to. A guess or a question is no diagnosis.
std::optional<std::string> diagnosis_told(const Story& story);

}  // namespace vkvet
