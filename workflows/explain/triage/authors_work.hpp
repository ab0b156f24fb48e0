#pragma once

// The reply to an author who has done some of the work: traced the fault, found a cure, or found the version or the
// path that brings it on.

#include "workflows/explain/triage/triage.hpp"

namespace vkvet {

// Needs `Situation::failure`. Empty if the report shows no such work.
std::optional<Triage> by_authors_work(const Situation& situation);

}  // namespace vkvet
