#pragma once

#include "server/pages/pages.hpp"

namespace vkvet {

// What other programs' tests and shaders showed on the build: [{"name", "passed", "failed"}].
Json engines_json(const PageContext& context, const Build& build);

// {"listed": [...], "error"}, where the error is null unless they could not be read.
Json local_settings_json(const PageContext& context, const Device& device);

}  // namespace vkvet
