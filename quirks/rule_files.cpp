#include "quirks/rule_files.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "quirks/architecture.hpp"
#include "quirks/decode.hpp"
#include "quirks/embedded.hpp"
#include "quirks/error.hpp"
#include "quirks/feature.hpp"
#include "quirks/table.hpp"
#include "quirks/text.hpp"

namespace vkvet {

const EmbeddedFiles& embedded_rules();

namespace {

namespace fs = std::filesystem;
using Choices = std::span<const std::string_view>;

constexpr std::size_t kMostFileBytes = std::size_t{1} << 18;
constexpr std::size_t kMostLineDots = 256;
constexpr std::string_view kTypes[]{"discrete", "integrated", "virtual", "cpu", "other"};
constexpr std::string_view kBases[]{"reported", "reproduced"};
constexpr auto kFeatureNames = [] {
  std::array<std::string_view, kFeatures.size()> names;
  std::ranges::transform(kFeatures, names.begin(), &Feature::name);
  return names;
}();

[[noreturn]] void refuse(const toml::source_region& place, std::string_view problem) {
  throw InputError(
      printable(formatted("{}:{}: {}", place.path ? *place.path : "", std::max(place.begin.line, 1U), problem)));
}

void expect(bool holds, const toml::node& node, std::string_view problem) {
  if (!holds) {
    refuse(node.source(), problem);
  }
}

// A TOML table whose every key must be asked for: a misspelt one would widen a rule without a word.
class Section {
 public:
  Section(const toml::node& node, std::string_view name) : table_(node.as_table()) {
    expect(table_ != nullptr, node, concat(name, " must be a table"));
  }

  const toml::node* find(std::string_view key) {
    asked_.insert(key);
    return table_->get(key);
  }

  void require(std::string_view key) { expect(find(key) != nullptr, *table_, concat(key, " is missing")); }

  // Leaves `value` as it is if the key is absent. Strings must be among `choices`, if there are any.
  template <class T>
  void get(std::string_view key, T& value, Choices choices = {}) {
    if (const toml::node* node = find(key)) {
      read(*node, key, value, choices);
    }
  }

  // Calls `visit` with each table of [[key]].
  void each(std::string_view key, auto visit) {
    if (const toml::node* node = find(key)) {
      expect(node->is_array(), *node, formatted("write [[{}]], with two brackets", key));
      for (const toml::node& item : *node->as_array()) {
        visit(Section(item, key));
      }
    }
  }

  void check(bool holds, std::string_view key, std::string_view problem) {
    expect(holds, table_->contains(key) ? *table_->get(key) : *table_, problem);
  }

  void finish() const {
    for (const auto& [key, node] : *table_) {
      if (!asked_.contains(key.str())) {
        refuse(key.source(), formatted("unknown key {}; the keys here are {}", key.str(), join(asked_)));
      }
    }
  }

  std::uint32_t line() const { return table_->source().begin.line; }

 private:
  template <class T>
  static void read(const toml::node& node, std::string_view key, T& value, Choices choices) {
    if constexpr (std::same_as<T, std::string>) {
      value = node.value_exact<std::string>().value_or("");
      expect(!value.empty(), node, concat(key, " takes text in quotes"));
      expect(choices.empty() || std::ranges::count(choices, value) > 0, node,
             formatted("{} cannot be \"{}\"; the choices are {}", key, value, join(choices)));
    } else if constexpr (std::same_as<T, bool>) {
      expect(node.is_boolean(), node, concat(key, " takes true or false"));
      value = node.value_or(false);
    } else if constexpr (std::integral<T>) {
      const std::int64_t number = node.value_exact<std::int64_t>().value_or(-1);
      expect(std::in_range<T>(number), node,
             formatted("{} takes a whole number from 0 to {}", key, std::numeric_limits<T>::max()));
      value = static_cast<T>(number);
    } else if constexpr (std::floating_point<T>) {
      value = node.value_or(0.0);
      expect(value > 0 && value < 1e6, node, concat(key, " takes a number above 0"));
    } else if constexpr (std::same_as<T, Version>) {
      const std::string text = node.value_exact<std::string>().value_or("");
      value = parse_version(text).value_or(Version{});
      expect(!text.empty() && value.text == text, node, concat(key, " takes a version in quotes, such as \"25.3.0\""));
    } else if constexpr (requires { value.has_value(); }) {
      read(node, key, value.emplace(), choices);
    } else if constexpr (requires { typename T::mapped_type; }) {
      expect(node.is_table(), node, concat(key, " takes a table, such as { name = value }"));
      for (const auto& [name, item] : *node.as_table()) {
        expect(choices.empty() || std::ranges::count(choices, name.str()) > 0, item,
               formatted("{} cannot have {}; the choices are {}", key, name.str(), join(choices)));
        read(item, name.str(), value[std::string(name.str())], {});
      }
    } else {
      expect(node.is_array() && !node.as_array()->empty(), node, concat(key, " takes a list in brackets, not empty"));
      for (const toml::node& item : *node.as_array()) {
        read(item, key, value.emplace_back(), choices);
      }
    }
  }

  const toml::table* table_;
  std::set<std::string_view> asked_;
};

toml::table parse_toml(std::string_view text, const fs::path& path) {
  // toml++ recurses once for each part of a dotted key, with no limit.
  std::uint32_t line = 0;
  for (const std::string_view content : split(text, '\n')) {
    if (++line; std::cmp_greater(std::ranges::count(content, '.'), kMostLineDots)) {
      throw InputError(formatted("{}:{}: a line may hold at most {} dots", path.string(), line, kMostLineDots));
    }
  }
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    refuse(error.source(), error.description());
  }
}

void check_format(Section& file) {
  std::uint32_t format = 1;
  file.get("format", format);
  file.check(
      format <= kRuleFormatVersion, "format",
      formatted("the file is in format {}, and this vkvet reads up to {}: upgrade it", format, kRuleFormatVersion));
}

VersionRange read_range(Section& section, std::string_view from, std::string_view fixed_in) {
  VersionRange range;
  section.get(from, range.from);
  section.get(fixed_in, range.fixed_in);
  section.check(!range.from || !range.fixed_in || *range.from < *range.fixed_in, fixed_in,
                concat(fixed_in, " must be later than ", from));
  return range;
}

Match read_match(Section section) {
  Match match;
  section.get("vendors", match.vendors);
  section.get("drivers", match.drivers, driver_names());
  section.get("device_ids", match.device_ids);
  section.get("names", match.names);
  section.get("architectures", match.architectures, architecture_names());
  section.get("types", match.types, kTypes);
  section.get("os", match.os, kSystems);
  section.get("setup", match.setup);
  match.versions = read_range(section, "from", "fixed_in");
  match.kernels = read_range(section, "kernel_from", "kernel_fixed_in");
  match.api = read_range(section, "api_from", "api_fixed_in");
  section.finish();
  return match;
}

void read_matches(Section& section, Rule& rule) {
  if (const toml::node* match = section.find("match")) {
    rule.match = read_match({*match, "match"});
  }
  const auto check_drivers = [&](const Match& match, std::string_view key) {
    section.check(match.versions == VersionRange{} || !match.drivers.empty() || !rule.match.drivers.empty(), key,
                  "from and fixed_in need drivers, since each driver numbers its versions in its own way");
  };
  check_drivers(rule.match, "match");
  section.each("except", [&](const Section& exception) {
    check_drivers(rule.exceptions.emplace_back(read_match(exception)), "except");
    section.check(rule.exceptions.back() != Match{}, "except", "an empty exception takes out every device");
  });
}

void read_effect(Section& section, Effect& effect) {
  section.get("deny", effect.deny, kFeatureNames);
  section.get("deny_variants", effect.deny_variants);
  section.get("cap", effect.cap, kCappableLimits);
  section.get("subgroup_size", effect.subgroup_size);
  section.check(
      std::ranges::all_of(effect.deny_variants, [](auto& glob) { return std::ranges::count(glob, '@') == 1; }),
      "deny_variants", "deny_variants takes globs of FAMILY@VARIANT, such as \"matmul/*@coopmat\"");
  section.check(std::ranges::all_of(effect.cap, [](auto& cap) { return cap.second > 0; }), "cap",
                "a cap must be above 0");
  section.check(std::has_single_bit(effect.subgroup_size.value_or(1)), "subgroup_size",
                "subgroup_size must be a power of two");
}

RuleExample read_example(Section section, const Rule& rule) {
  RuleExample example{.line = section.line()};
  Device& device = example.subject.device;
  std::string driver;
  std::optional<Version> version;
  std::optional<Version> api;
  section.require("matches");
  section.get("matches", example.matches);
  section.get("name", device.name);
  section.get("vendor_id", device.vendor_id);
  section.get("device_id", device.device_id);
  section.get("driver", driver, driver_names());
  section.get("version", version);
  section.get("type", device.type, kTypes);
  section.get("os", device.os, kSystems);
  section.get("kernel", device.kernel);
  section.get("api_version", api);
  section.get("setup", example.subject.setup);
  section.get("limits", example.subject.capabilities.limits);
  section.finish();
  device.driver_id = driver_id_named(driver);
  if (version) {
    device.driver_info = version->text;
    device.driver_version = pack_driver_version(device, version->text);
    section.check(device.driver_version.has_value(), "version", "this driver cannot have such a version");
  }
  if (api) {
    device.api_version = pack_driver_version({}, api->text);
  }
  const Applicability reach = applicability(rule, example.subject);
  section.check(reach.applies != Applies::kMaybe, "", "this example does not tell " + join(reach.missing, " or "));
  section.check((reach.applies == Applies::kYes) == example.matches, "matches",
                example.matches ? "the rule does not match this example" : "the rule matches this example");
  return example;
}

}  // namespace

RuleFile parse_rule(std::string_view text, const fs::path& path) {
  const toml::table document = parse_toml(text, path);
  Section section(document, "the file");
  check_format(section);
  RuleFile file{path.string(), {.name = path.stem().string()}};
  Rule& rule = file.rule;
  std::string basis;
  section.get("symptom", rule.symptom);
  section.get("kind", rule.kind, kRuleKinds);
  section.get("basis", basis, kBases);
  rule.reproduced = basis == "reproduced";
  section.get("evidence", rule.evidence);
  section.get("advice", rule.advice);
  section.get("case", rule.case_id);
  file.case_line = rule.case_id.empty() ? 0 : section.find("case")->source().begin.line;
  rule.min_speedup = rule.kind == "slow" ? 1 : 0;
  section.get("min_speedup", rule.min_speedup);
  section.get("affects", rule.affects);
  section.get("resets_gpu", rule.resets_gpu);
  read_matches(section, rule);
  if (const toml::node* node = section.find("effect")) {
    Section effect(*node, "effect");
    read_effect(effect, rule.effect);
    effect.finish();
  }
  section.find("example");
  section.finish();
  for (const char* key : {"symptom", "kind", "basis", "evidence", "match"}) {
    section.require(key);
  }
  section.each("example", [&](const Section& example) { file.examples.push_back(read_example(example, rule)); });
  return file;
}

std::vector<Rule> parse_overrides(std::string_view text, const fs::path& path) {
  const toml::table document = parse_toml(text, path);
  Section file(document, "the file");
  check_format(file);
  std::vector<Rule> overrides;
  file.each("override", [&](Section section) {
    Rule rule{.name = formatted("{}:{}", path.filename().string(), section.line()), .is_override = true};
    section.get("reason", rule.symptom);
    read_matches(section, rule);
    read_effect(section, rule.effect);
    section.get("allow", rule.effect.allow, kFeatureNames);
    section.get("ignore_rules", rule.effect.ignore_rules);
    section.finish();
    section.require("reason");
    section.check(!rule.is_advice(), "", "this override has no effect");
    overrides.push_back(std::move(rule));
  });
  file.finish();
  return overrides;
}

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

}  // namespace vkvet
