#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/runs/devices.hpp"
#include "db/store/history.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/rule_files.hpp"
#include "workflows/rules/check.hpp"
#include "workflows/rules/draft.hpp"
#include "workflows/rules/review.hpp"

namespace vkvet {
namespace {

// Of the devices in each list of a rule's review. JSON has them all.
constexpr std::size_t kMostShown = 5;

struct Options {
  std::string action = "list";
  std::vector<std::string> arguments;
  std::string build;
  bool json = false;
};

void print(const Options& options, const Json& json, const std::string& text) {
  std::cout << (options.json ? dump_json(json, 2) + '\n' : text);
}

std::string effect_text(const Effect& effect) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view key, const std::vector<std::string>& items) {
    if (!items.empty()) {
      parts.push_back(concat(key, " ", join(items, ",")));
    }
  };
  std::vector<std::string> caps;
  caps.reserve(effect.cap.size());
  for (const auto& [limit, value] : effect.cap) {
    caps.push_back(formatted("{}:{}", limit, value));
  }
  add("deny", effect.deny);
  add("deny_variants", effect.deny_variants);
  add("cap", caps);
  if (effect.subgroup_size) {
    add("subgroup_size", {std::to_string(*effect.subgroup_size)});
  }
  add("allow", effect.allow);
  add("ignore_rules", effect.ignore_rules);
  return parts.empty() ? "advice" : join(parts, "; ");
}

std::string details_text(const Rule& rule) {
  std::string text;
  const auto add = [&](std::string_view title, const std::string& value) {
    text += value.empty() ? "" : formatted("    {}: {}\n", title, printable(value));
  };
  add("Workaround", describe_workaround(rule));
  add("Versions", describe_fix(rule.match.versions));
  add("Evidence", join(rule.evidence, " "));
  return text;
}

Exit list(const Options& options) {
  Json rules = Json::array();
  std::string text;
  for (const Rule& rule : load_rules(data_folder())) {
    const auto names_it = [&](const std::string& glob) { return matches_glob(glob, rule.name); };
    if (options.arguments.empty() || std::ranges::any_of(options.arguments, names_it)) {
      rules.push_back(rule_json(rule));
      text += formatted("{} ({})\n", printable(rule.name), printable(effect_text(rule.effect)));
      text += formatted("    {}\n", printable(rule.symptom));
      text += options.arguments.empty() ? "" : details_text(rule);
    }
  }
  if (rules.empty()) {
    throw InputError(concat("no rule is named ", join(options.arguments, " or "), "; `vkvet rules` lists them"));
  }
  print(options, {{"rules", rules}}, text);
  return Exit::kDone;
}

RuleReviews review_stored_devices(std::span<const Rule> rules) {
  if (!History::exists(data_folder())) {
    return review_rules(rules, nullptr);
  }
  History history(data_folder());
  const Transaction db = history.read();
  return review_rules(rules, db.operator->());
}

std::vector<Subject> stored_devices() {
  std::vector<Subject> subjects;
  if (History::exists(data_folder())) {
    History history(data_folder());
    for_each_device(history.read(),
                    [&](const StoredDevice& stored) { subjects.push_back({stored.device, stored.setup}); });
  }
  return subjects;
}

Json builds_json(std::span<const ReviewedBuild> builds, bool with_results = false) {
  Json list = Json::array();
  for (const ReviewedBuild& build : builds) {
    list.push_back({{"build", build.key}, {"description", build.description}, {"reason", build.reason}});
    if (with_results) {
      list.back()["results"] = build.results;
    }
  }
  return list;
}

std::string builds_text(std::string_view verb, std::span<const ReviewedBuild> builds, bool with_reason) {
  std::string text;
  for (const ReviewedBuild& build : builds.first(std::min(builds.size(), kMostShown))) {
    std::string line = concat("  ", verb, " ", build.description);
    if (!build.results.empty()) {
      line += formatted(": {} passed, such as {}", build.results.size(), build.results.front());
    } else if (with_reason) {
      line += ": " + build.reason;
    }
    text += printable(line) + '\n';
  }
  return builds.size() > kMostShown ? text + formatted("  {} {} more\n", verb, builds.size() - kMostShown) : text;
}

Exit check(const Options& options) {
  const CheckedRules checked = check_rule_files(options.arguments, data_folder());
  const std::vector<std::string> warnings = unmatched_overrides(checked.rules, stored_devices());
  Json rules = Json::array();
  std::string text;
  for (const auto& [name, review] : review_stored_devices(checked.rules)) {
    rules.push_back({{"reaches", builds_json(review.reaches)},
                     {"may_reach", builds_json(review.may_reach)},
                     {"lifted", builds_json(review.lifted)},
                     {"contradicted", builds_json(review.contradicted, true)},
                     {"name", name}});
    const std::string lines =
        concat(builds_text("reaches", review.reaches, false), builds_text("may reach", review.may_reach, true),
               builds_text("is contradicted by", review.contradicted, true));
    text += lines.empty() ? "" : concat(printable(name), "\n", lines);
  }
  for (const auto* messages : {&warnings, &checked.errors}) {
    for (const std::string& message : *messages) {
      text += printable(message) + '\n';
    }
  }
  text += formatted("Rules: {} valid, {} not.\n", checked.rules.size(), checked.errors.size());
  const bool valid = checked.errors.empty();
  print(options, {{"valid", valid}, {"errors", checked.errors}, {"warnings", warnings}, {"rules", rules}}, text);
  return valid ? Exit::kDone : Exit::kGateFailed;
}

Exit stale(const Options& options) {
  if (!options.arguments.empty()) {
    throw InputError("`rules stale` takes no arguments");
  }
  Json rules = Json::array();
  std::string text;
  for (const auto& [name, review] : review_stored_devices(load_rules(data_folder()))) {
    if (!review.lifted.empty()) {
      rules.push_back({{"name", name}, {"lifted", builds_json(review.lifted)}, {"reached", review.reaches.size()}});
      text += concat(printable(name), "\n", builds_text("is lifted on", review.lifted, true));
    }
  }
  print(options, {{"stale", rules}},
        text.empty() ? "No rule's case passes on a stored device that it reaches.\n" : text);
  return Exit::kDone;
}

Exit draft(const Options& options) {
  if (!History::exists(data_folder())) {
    throw InputError("there is no failure to draft a rule from: nothing was probed or imported");
  }
  History history(data_folder());
  const RuleDraft drafted = draft_newest_failure(history.read(), options.arguments, options.build);
  print(options, {{"result", drafted.result}, {"build", drafted.build}, {"toml", drafted.toml}}, drafted.toml);
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  static const std::map<std::string, Exit (*)(const Options&)> kActions{
      {"list", list}, {"check", check}, {"stale", stale}, {"draft", draft}};
  const auto options = std::make_shared<Options>();
  command
      .add_option("action", options->action,
                  "list [NAME...]; check [FILE_OR_FOLDER...] validates rules and shows whom they reach; stale names "
                  "those whose case now passes; draft [RESULT...] writes one for the newest such failure")
      ->check(CLI::IsMember(kActions));
  command.add_option("arguments", options->arguments, "What the action takes; names and results may be globs");
  command.add_option("--build", options->build, "For draft, the start of a driver build's key")->type_name("KEY");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return kActions.at(options->action)(*options); };
}

const Verb kRules("rules", "List, check and draft quirk rules",
                  "vkvet rules\n"
                  "vkvet rules check my-rules/\n"
                  "vkvet rules stale\n"
                  "vkvet rules draft 'matmul/*@coopmat' > coopmat-crash.toml",
                  declare);

}  // namespace
}  // namespace vkvet
