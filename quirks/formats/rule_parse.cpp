// The keys of a rule file and of the overrides.

#include <algorithm>
#include <bit>

#include "base/core/error.hpp"
#include "base/text/pattern.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/formats/toml_section.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBases[]{"reported", "reproduced"};

void read_features(TomlSection& section, std::string_view key, std::vector<std::string>& features) {
  section.get(key, features);
  for (const std::string& name : features) {
    std::array<std::string_view, kFeatures.size()> names;
    std::ranges::transform(kFeatures, names.begin(), &Feature::name);
    section.check(
        find_feature_or_wider(name) != nullptr, key,
        formatted("{} cannot be \"{}\"; the choices are {}, and the parts {}, coopmat_MxNxK and subgroup_size_N", key,
                  name, join(names), kF16AccumulatorPart));
  }
}

// `explain` shows these for a user to paste into a shell.
bool is_setting(std::string_view text) {
  static const Pattern kSetting(R"(\A[A-Za-z_]\w*=[\w,./:-]+\z)");
  return kSetting.occurs_in(text);
}

void check_format(TomlSection& file) {
  std::uint32_t format = 1;
  file.get("format", format);
  file.check(
      format <= kRuleFormatVersion, "format",
      formatted("the file is in format {}, and this vkvet reads up to {}: upgrade it", format, kRuleFormatVersion));
}

VersionRange read_range(TomlSection& section, std::string_view from, std::string_view fixed_in) {
  VersionRange range;
  section.get(from, range.from);
  section.get(fixed_in, range.fixed_in);
  section.check(!range.from || !range.fixed_in || *range.from < *range.fixed_in, fixed_in,
                concat(fixed_in, " must be later than ", from));
  return range;
}

VersionRange read_driver_versions(TomlSection& section) {
  VersionRange range = read_range(section, "from", "fixed_in");
  section.get("last_seen_in", range.last_seen_in);
  section.get("works_in", range.works_in);
  section.check(!range.last_seen_in || !range.fixed_in, "last_seen_in",
                "last_seen_in is for a fault whose fix is not known: leave it out, or write fixed_in as works_in");
  section.check(!range.last_seen_in || !range.from || *range.from <= *range.last_seen_in, "last_seen_in",
                "last_seen_in must not be earlier than from");
  section.check(!range.works_in || (range.last_seen_in && *range.last_seen_in < *range.works_in), "works_in",
                "works_in needs an earlier last_seen_in");
  return range;
}

Match read_match(TomlSection section) {
  Match match;
  section.get("vendors", match.vendors);
  section.get("drivers", match.drivers, driver_names());
  section.get("device_ids", match.device_ids);
  section.get("names", match.names);
  section.get("architectures", match.architectures, architecture_names());
  section.get("types", match.types, kDeviceTypes);
  section.get("os", match.os, kSystems);
  section.get("setup", match.setup);
  match.versions = read_driver_versions(section);
  match.kernels = read_range(section, "kernel_from", "kernel_fixed_in");
  match.api = read_range(section, "api_from", "api_fixed_in");
  section.finish();
  return match;
}

void read_matches(TomlSection& section, Rule& rule) {
  if (const toml::node* match = section.find("match")) {
    rule.match = read_match({*match, "match"});
  }
  const auto check_drivers = [&](const Match& match, std::string_view key) {
    section.check(match.versions == VersionRange{} || !match.drivers.empty() || !rule.match.drivers.empty(), key,
                  "from and fixed_in need drivers, since each driver numbers its versions in its own way");
  };
  check_drivers(rule.match, "match");
  section.each("except", [&](const TomlSection& exception) {
    check_drivers(rule.exceptions.emplace_back(read_match(exception)), "except");
    section.check(rule.exceptions.back() != Match{}, "except", "an empty exception takes out every device");
  });
}

void read_effect(TomlSection& section, Effect& effect) {
  read_features(section, "deny", effect.deny);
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

// The keys that only `explain` reads.
void read_guidance(TomlSection& section, Rule& rule) {
  section.get("workaround", rule.workaround);
  section.get("settings", rule.settings);
  section.check(std::ranges::all_of(rule.settings, is_setting), "settings",
                "settings takes items of the form NAME=VALUE");
  section.get("errors", rule.errors);
  section.get("mentions", rule.mentions);
  section.get("engines", rule.engines);
  read_features(section, "features", rule.features);
}

RuleExample read_example(TomlSection section, const Rule& rule) {
  RuleExample example;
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
  section.get("type", device.type, kDeviceTypes);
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
  TomlSection section(document, "the file");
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
  read_guidance(section, rule);
  read_matches(section, rule);
  if (const toml::node* node = section.find("effect")) {
    TomlSection effect(*node, "effect");
    read_effect(effect, rule.effect);
    effect.finish();
  }
  section.find("example");
  section.finish();
  for (const char* key : {"symptom", "kind", "basis", "evidence", "match"}) {
    section.require(key);
  }
  section.each("example", [&](const TomlSection& example) { file.examples.push_back(read_example(example, rule)); });
  return file;
}

std::vector<Rule> parse_overrides(std::string_view text, const fs::path& path) {
  const toml::table document = parse_toml(text, path);
  TomlSection file(document, "the file");
  check_format(file);
  std::vector<Rule> overrides;
  file.each("override", [&](TomlSection section) {
    Rule rule{.name = formatted("{}:{}", path.filename().string(), section.line()), .is_override = true};
    section.get("reason", rule.symptom);
    read_matches(section, rule);
    read_effect(section, rule.effect);
    read_features(section, "allow", rule.effect.allow);
    section.get("ignore_rules", rule.effect.ignore_rules);
    section.finish();
    section.require("reason");
    section.check(!rule.is_advice(), "", "this override has no effect");
    overrides.push_back(std::move(rule));
  });
  file.finish();
  return overrides;
}

}  // namespace vkvet
