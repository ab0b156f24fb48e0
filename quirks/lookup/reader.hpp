#pragma once

// Reads policy.db, whose tables are:
//
//   rules(name, rules)                                   "effective" is for readers; the writer keeps its parts too
//   builds(build, lineage, position, evidence)           see build_key(), lineage_key() and version_position()
//   versions(lineage, position, base, setup, faults)     the VersionFaults of each version that has a build
//
// So two rows answer for a device in a set-up, however long its history. `base` is the lineage without the set-up.

#include "quirks/lookup/database.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// The file that vkvet_open() reads when it is given none.
std::filesystem::path default_policy_file();

// Reads the rules and the rows that concern the subject. Throws FormatError.
Policy read_policy(const std::filesystem::path& path, const Subject& subject);

// Empty if the file has no such build. Throws FormatError.
std::optional<Evidence> read_evidence(Database& database, const std::string& build_key);

// The bytes of one row of `rules`. Throws FormatError if there is none.
std::string read_rules_row(Database& database, std::string_view name);

}  // namespace vkvet
