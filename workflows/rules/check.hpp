#pragma once

// Finds the mistakes in rule files and overrides.

#include <filesystem>
#include <span>

#include "quirks/matching/rule.hpp"

namespace vkvet {

struct CheckedRules {
  std::vector<Rule> rules;          // The valid ones.
  std::vector<std::string> errors;  // Each starts with FILE:LINE.
};

// Reads every named file and folder, so that one error does not hide the next. With no name, it reads all that is in
// force for the data folder `home`. Throws InputError for a name that holds no rule file.
CheckedRules check_rule_files(std::span<const std::string> files_and_folders, const std::filesystem::path& home);

// A sentence for each name in an override's `ignore_rules` that none of `rules` has, with the nearest name that one
// has.
std::vector<std::string> unknown_ignored_rules(std::span<const Rule> rules);

// A sentence for each override that reaches none of these devices. Empty if there is no device.
std::vector<std::string> unmatched_overrides(std::span<const Rule> rules, std::span<const Subject> devices);

}  // namespace vkvet
