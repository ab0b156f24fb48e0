#pragma once

// Reads all of a policy file, of this format or an older one. These throw FormatError.

#include <array>
#include <functional>

#include "quirks/lookup/database.hpp"

namespace vkvet {

// The large columns come last, so that reading the others follows no chain of overflow pages.
inline constexpr std::array kPolicySchema{
    "CREATE TABLE rules(name BLOB PRIMARY KEY, rules BLOB)",
    "CREATE TABLE builds(build BLOB PRIMARY KEY, lineage BLOB, position BLOB, evidence BLOB)",
    "CREATE INDEX builds_in_order ON builds(lineage, position, build)",
    "CREATE TABLE versions(lineage BLOB, position BLOB, base BLOB, setup BLOB, faults BLOB, "
    "PRIMARY KEY(lineage, position))",
    "CREATE INDEX setups ON versions(base, setup)",
};

// Checks the tables, the indexes and every checksum of a file of this format, without decoding its records.
void check_snapshot(Database& database);

// `name` is "local", "pulled" or "effective".
std::vector<Rule> read_rules(Database& database, std::string_view name);

// Checks and decodes everything.
void for_each_build(Database& database, const std::function<void(const Evidence&)>& visit);

std::optional<Evidence> find_build(Database& database, const std::string& build_key);

}  // namespace vkvet
