#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/formats/rule_review.hpp"
#include "quirks/matching/architecture.hpp"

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

struct Checked {
  std::vector<Rule> rules;
  std::vector<std::string> errors;
};

void print(const Options& options, const Json& json, const std::string& text) {
  std::cout << (options.json ? dump_json(json, 2) + '\n' : text);
}

std::string effect_text(const Rule& rule) {
  std::vector<std::string> parts;
  const Json effect = rule_json(rule).at("effect");
  for (const auto& [key, value] : effect.items()) {
    std::string shown = dump_json(value);
    std::erase_if(shown, [](char c) { return std::string_view("\"[]{}").find(c) != std::string_view::npos; });
    parts.push_back(concat(key, " ", shown));
  }
  return parts.empty() ? "advice" : join(parts, "; ");
}

Exit list(const Options& options) {
  const std::vector<Rule> all = load_rules(data_folder());
  Json rules = Json::array();
  std::string text;
  for (const Rule& rule : all) {
    if (options.arguments.empty() ||
        std::ranges::any_of(options.arguments, [&](auto& glob) { return matches_glob(glob, rule.name); })) {
      rules.push_back(rule_json(rule));
      text +=
          concat(printable(concat(rule.name, " (", effect_text(rule), ")")), "\n    ", printable(rule.symptom), "\n");
    }
  }
  if (rules.empty()) {
    throw InputError(concat("no rule is named ", join(options.arguments, " or "), "; `vkvet rules` lists them"));
  }
  print(options, {{"rules", rules}}, text);
  return Exit::kDone;
}

// A rule whose case is misspelt could never be lifted.
void check_case(const RuleFile& file) {
  const std::string& id = file.rule.case_id;
  const std::size_t at = id.find('@');
  try {
    const std::vector<Result> variants = planned_results(id.substr(0, at), {});
    if (variants.front().case_id != id.substr(0, at)) {
      throw InputError("write the case as " + variants.front().case_id);
    }
    if (at != std::string::npos && std::ranges::count(variants, id, &Result::id) == 0) {
      throw InputError("the case has no variant " + id.substr(at + 1));
    }
  } catch (const InputError& error) {
    throw InputError(formatted("{}:{}: {}", file.path, file.case_line, std::string_view(error.what())));
  }
}

// Reads every file, so that one error does not hide the next.
Checked read_all(const std::vector<std::string>& named) {
  Checked checked;
  const auto attempt = [&](auto read) {
    try {
      read();
    } catch (const InputError& error) {
      checked.errors.emplace_back(error.what());
    }
  };
  const auto add = [&](const RuleFile& file) {
    if (!file.rule.case_id.empty()) {
      check_case(file);
    }
    std::erase_if(checked.rules, [&](const Rule& earlier) { return earlier.name == file.rule.name; });
    checked.rules.push_back(file.rule);
  };
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : named) {
    if (!std::filesystem::exists(name) || rule_paths(name).empty()) {
      throw InputError("there is no rule file at " + name);
    }
    std::ranges::copy(rule_paths(name), std::back_inserter(paths));
  }
  if (named.empty()) {
    std::ranges::for_each(shipped_rule_files(), [&](const RuleFile& file) { attempt([&] { add(file); }); });
    attempt([&] { std::ranges::move(read_overrides(data_folder()), std::back_inserter(checked.rules)); });
    paths = user_rule_paths(data_folder());
  }
  std::ranges::for_each(paths, [&](const auto& path) { attempt([&] { add(read_rule_file(path)); }); });
  return checked;
}

// By the rule's name: see review_rules().
Json review_stored_devices(const std::vector<Rule>& rules) {
  Json reviews = Json::object();
  for (const Rule& rule : rules) {
    for (const char* key : {"reaches", "may_reach", "lifted", "contradicted"}) {
      reviews[rule.name][key] = Json::array();
    }
  }
  if (!History::exists(data_folder())) {
    return reviews;
  }
  History history(data_folder());
  const Transaction db = history.read();
  std::set<std::string> measured;
  for_each_evidence(db, [&](const Evidence& build) {
    measured.insert(build.key());
    review_rules(rules, build.subject, build, reviews);
  });
  for_each_device(db, [&](const StoredDevice& stored) {
    // Rules read capabilities only to tell architectures apart.
    if (!measured.contains(stored.key)) {
      const bool undecided = possible_architectures(stored.device, {}).size() > 1;
      review_rules(
          rules,
          {stored.device, stored.setup, undecided ? load_capabilities(db, stored.row).capabilities : Capabilities{}},
          {}, reviews);
    }
  });
  return reviews;
}

std::string builds_text(std::string_view verb, const Json& builds, bool with_reason) {
  std::string text;
  for (std::size_t i = 0; i < std::min(builds.size(), kMostShown); ++i) {
    std::string line = concat("  ", verb, " ", builds[i].at("description").get<std::string>());
    if (const Json results = builds[i].value("results", Json()); !results.empty()) {
      line += formatted(": {} passed, such as {}", results.size(), results.front().get<std::string>());
    } else if (with_reason) {
      line += ": " + builds[i].at("reason").get<std::string>();
    }
    text += printable(line) + '\n';
  }
  return builds.size() > kMostShown ? text + formatted("  {} {} more\n", verb, builds.size() - kMostShown) : text;
}

Exit check(const Options& options) {
  const Checked checked = read_all(options.arguments);
  const Json reviews = review_stored_devices(checked.rules);
  Json rules = Json::array();
  std::string text;
  for (const auto& [name, review] : reviews.items()) {
    rules.emplace_back(review)["name"] = name;
    const std::string lines = concat(builds_text("reaches", review.at("reaches"), false),
                                     builds_text("may reach", review.at("may_reach"), true),
                                     builds_text("is contradicted by", review.at("contradicted"), true));
    text += lines.empty() ? "" : concat(printable(name), "\n", lines);
  }
  for (const std::string& error : checked.errors) {
    text += printable(error) + '\n';
  }
  text += formatted("Rules: {} valid, {} not.\n", checked.rules.size(), checked.errors.size());
  print(options, {{"valid", checked.errors.empty()}, {"errors", checked.errors}, {"rules", rules}}, text);
  return checked.errors.empty() ? Exit::kDone : Exit::kGateFailed;
}

Exit stale(const Options& options) {
  if (!options.arguments.empty()) {
    throw InputError("`rules stale` takes no arguments");
  }
  const Json reviews = review_stored_devices(load_rules(data_folder()));
  Json rules = Json::array();
  std::string text;
  for (const auto& [name, review] : reviews.items()) {
    if (const Json& lifted = review.at("lifted"); !lifted.empty()) {
      rules.push_back({{"name", name}, {"lifted", lifted}, {"reached", review.at("reaches").size()}});
      text += concat(printable(name), "\n", builds_text("is lifted on", lifted, true));
    }
  }
  print(options, {{"stale", rules}},
        text.empty() ? "No rule's case passes on a stored device that it reaches.\n" : text);
  return Exit::kDone;
}

Exit draft(const Options& options) {
  const auto wanted = [&](const Fault& fault) {
    return options.arguments.empty() || std::ranges::any_of(options.arguments, [&](const std::string& glob) {
             return matches_glob(glob, fault.id()) || matches_glob(glob, fault.failure.case_id);
           });
  };
  if (!History::exists(data_folder())) {
    throw InputError("there is no failure to draft a rule from: nothing was probed or imported");
  }
  History history(data_folder());
  const Transaction db = history.read();
  Evidence build;
  Fault newest;
  for_each_evidence(db, [&](const Evidence& candidate) {
    for (const Fault& fault : find_faults(candidate)) {
      if (candidate.key().starts_with(options.build) && wanted(fault) && fault.failure.when > newest.failure.when) {
        build = candidate;
        newest = fault;
      }
    }
  });
  if (build.last == 0) {
    throw InputError("no stored failure matches; `vkvet policy` shows this machine's");
  }
  const std::vector<Evidence> builds = lineage_evidence(db, build.subject.device, build.subject.setup);
  const std::string text =
      draft_rule(*std::ranges::find(builds, build.key(), &Evidence::key), newest, lineage_of(build.subject, builds));
  print(options, {{"result", newest.id()}, {"build", build.key()}, {"toml", text}}, text);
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
