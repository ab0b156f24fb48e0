#include "db/policy_store.hpp"

namespace vkvet {

// These wait for the policy engine.
std::vector<Evidence> lineage_evidence(Connection& /*db*/, const Device& /*device*/, const Setup& /*setup*/) { return {}; }
void for_each_evidence(Connection& /*db*/, const std::function<void(Evidence)>& /*visit*/) {}
void refresh_policy(History& /*history*/) {}

}  // namespace vkvet
