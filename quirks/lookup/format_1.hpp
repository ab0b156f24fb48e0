#pragma once

// Reads a policy.db of format 1, which vkvet 0.1.0 wrote. Both functions throw FormatError.

#include "quirks/lookup/database.hpp"

namespace vkvet {

// A row of `rules`.
std::vector<Rule> read_format_1_rules(Database& database, std::string_view name);

// Every build. That format kept variables in a set-up that are no longer part of one, so several of its rows may be
// one build here.
std::vector<Evidence> read_format_1_builds(Database& database);

}  // namespace vkvet
