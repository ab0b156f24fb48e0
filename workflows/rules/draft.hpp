#pragma once

// New rules, drafted from stored failures.

#include "db/store/sql.hpp"
#include "quirks/evidence/fault.hpp"

namespace vkvet {

// The text of a rule file for one of a build's faults: as narrow as the evidence, and bounded by the versions in
// `lineage` (from lineage_of) on which that result began and ceased to fail.
std::string draft_rule(const Evidence& build, const Fault& fault, std::span<const Evidence* const> lineage);

struct RuleDraft {
  std::string result;  // The CASE@VARIANT that failed.
  std::string build;   // The key of the driver build that it failed on.
  std::string toml;
};

// The draft for the newest standing failure that fits one of the globs, if there are any, on a build whose key starts
// with `build`. Throws InputError if there is none.
RuleDraft draft_newest_failure(Connection& db, std::span<const std::string> result_globs, std::string_view build);

}  // namespace vkvet
