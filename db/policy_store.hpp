#pragma once

#include <vector>

#include "db/history.hpp"
#include "quirks/evidence.hpp"

namespace vkvet {

// The evidence of the builds in the subject's lineage: what derive_policy_among() and lineage_of() need.
std::vector<Evidence> lineage_evidence(Connection& db, const Device& device, const Setup& setup);

// Shows the evidence of every build to `visit`, a lineage after another.
void for_each_evidence(Connection& db, const std::function<void(Evidence)>& visit);

// Brings the data folder's policy.db up to date with the history, the rules and what was pulled. It rewrites only the
// records of builds that changed. Call it outside a write transaction.
void refresh_policy(History& history);

}  // namespace vkvet
