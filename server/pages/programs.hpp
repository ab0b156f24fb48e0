#pragma once

#include "server/pages/pages.hpp"

namespace vkvet {

// What other programs' tests and shaders showed on the build: {"engines": [{"name", "passed", "failed"}], "failures",
// "checks": [{"id", "started", "findings"}]}. The failures are by cause, or null.
Json programs_json(const PageContext& context, const Build& build, const Policy& policy);

// {"listed": [...], "error"}, where the error is null unless they could not be read.
Json local_settings_json(const PageContext& context, const Device& device);

}  // namespace vkvet
