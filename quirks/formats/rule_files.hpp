#pragma once

// Reads rules and overrides from TOML. Errors are InputErrors that start with FILE:LINE.

#include <filesystem>

#include "quirks/matching/rule.hpp"

namespace vkvet {

inline constexpr std::int64_t kRuleFormatVersion = 1;

// The values of Device::os.
inline constexpr std::string_view kSystems[]{"linux", "windows", "macos", "android", "ios"};

// A device that a rule must match, or must not.
struct RuleExample {
  Subject subject;
  bool matches = false;
};

struct RuleFile {
  std::string path;
  Rule rule;
  std::vector<RuleExample> examples;
  std::uint32_t case_line = 0;
};

// `path` names the file in messages, and its stem names the rule. The examples are checked against the rule.
RuleFile parse_rule(std::string_view text, const std::filesystem::path& path);

std::vector<Rule> parse_overrides(std::string_view text, const std::filesystem::path& path);

// The rules built into the program, by name.
const std::vector<RuleFile>& shipped_rule_files();
std::vector<Rule> shipped_rules();

// The .toml files in a folder, by name; or the file itself.
std::vector<std::filesystem::path> rule_paths(const std::filesystem::path& file_or_folder);

RuleFile read_rule_file(const std::filesystem::path& path);

// The user's rule files: those of rules/ in the data folder `home`, then of each folder in $VKVET_RULES.
std::vector<std::filesystem::path> user_rule_paths(const std::filesystem::path& home);

// From overrides.toml in the data folder, if it is there.
std::vector<Rule> read_overrides(const std::filesystem::path& home);

// The shipped rules and the user's, a later one replacing an earlier of its name; then the overrides.
std::vector<Rule> load_rules(const std::filesystem::path& home);

// load_rules() without the overrides, which are no other machine's business.
std::vector<Rule> public_rules(const std::filesystem::path& folder);

}  // namespace vkvet
