#pragma once

// Reads policy.db, whose tables are:
//
//   rules(name, rules)                                      "effective" is for readers; the writer keeps its parts too
//   builds(build, lineage, position, inherited, evidence)   see build_key(), lineage_key() and build_position()
//
// `inherited` holds the faults that the lineage's older builds hand on, so that one row answers for a device.

#include "quirks/lookup/database.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// The file that vkvet_open() reads when it is given none.
std::filesystem::path default_policy_file();

// Reads the rules and one build's row. Throws FormatError.
Policy read_policy(const std::filesystem::path& path, const Subject& subject);

// The bytes of one row of `rules`. Throws FormatError if there is none.
std::string read_rules_row(Database& database, std::string_view name);

}  // namespace vkvet
