// Finds and loads the shipped rules, and the user's.

#include "quirks/formats/rule_files.hpp"

#include <algorithm>

#include "base/core/embedded.hpp"
#include "base/core/error.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"

namespace vkvet {

const EmbeddedFiles& embedded_rules();

namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFileBytes = std::size_t{1} << 18;

}  // namespace

const std::vector<RuleFile>& shipped_rule_files() {
  static const std::vector<RuleFile> files = [] {
    std::vector<RuleFile> parsed;
    parsed.reserve(embedded_rules().size());
    for (const auto& [path, text] : embedded_rules()) {
      parsed.push_back(parse_rule(text, path));
    }
    return parsed;
  }();
  return files;
}

std::vector<Rule> shipped_rules() {
  std::vector<Rule> rules;
  std::ranges::transform(shipped_rule_files(), std::back_inserter(rules), &RuleFile::rule);
  return rules;
}

std::vector<fs::path> rule_paths(const fs::path& file_or_folder) {
  if (!fs::is_directory(file_or_folder)) {
    return {file_or_folder};
  }
  std::vector<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(file_or_folder)) {
    if (path.extension() == ".toml" && !path.filename().string().starts_with('.')) {
      paths.push_back(path);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

RuleFile read_rule_file(const fs::path& path) { return parse_rule(read_text(path, kMostFileBytes), path); }

std::vector<fs::path> user_rule_paths(const fs::path& home) {
  std::vector<fs::path> paths = fs::exists(home / "rules") ? rule_paths(home / "rules") : std::vector<fs::path>();
  const char* folders = std::getenv("VKVET_RULES");
  for (const std::string_view folder : split(folders != nullptr ? folders : "", ':')) {
    if (!folder.empty()) {
      std::ranges::copy(rule_paths(folder), std::back_inserter(paths));
    }
  }
  return paths;
}

std::vector<Rule> read_overrides(const fs::path& home) {
  const fs::path path = home / "overrides.toml";
  return fs::exists(path) ? parse_overrides(read_text(path, kMostFileBytes), path) : std::vector<Rule>();
}

std::vector<Rule> load_rules(const fs::path& home) {
  std::vector<Rule> rules = shipped_rules();
  for (const fs::path& path : user_rule_paths(home)) {
    Rule rule = read_rule_file(path).rule;
    std::erase_if(rules, [&](const Rule& earlier) { return earlier.name == rule.name; });
    rules.push_back(std::move(rule));
  }
  std::ranges::move(read_overrides(home), std::back_inserter(rules));
  return rules;
}

std::vector<Rule> public_rules(const std::filesystem::path& folder) {
  std::vector<Rule> rules = load_rules(folder);
  std::erase_if(rules, [](const Rule& rule) { return rule.is_override; });
  return rules;
}

}  // namespace vkvet
