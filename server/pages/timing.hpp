#pragma once

#include "server/pages/pages.hpp"

namespace vkvet {

// The part of a device's page that follows one case across driver versions, which are given oldest first:
// {"cases", "case", "series": [{"variant", "points"}], "variants_left_out"}. The parameter "case" chooses it.
Json timing_json(const PageContext& context, const Build& build, std::span<const Build> versions);

}  // namespace vkvet
