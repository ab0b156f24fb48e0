#include "workflows/rules/check.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/cases/case_folder.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;

// A rule whose case is misspelt could never be lifted.
void check_case(const RuleFile& file) {
  const std::string& id = file.rule.case_id;
  const auto [case_id, variant] = ResultId::parse(id);
  if (is_shader_case(case_id)) {
    return;  // Its folder need not be on this machine.
  }
  try {
    if (const auto folders = find_case_folders(fs::path(file.path).parent_path() / case_id); !folders.empty()) {
      throw InputError("write the case as " + read_case_folder(folders.front()).sizes.front().case_id);
    }
    const std::vector<Result> variants = planned_results(case_id, {});
    if (variants.front().case_id != case_id) {
      throw InputError("write the case as " + variants.front().case_id);
    }
    if (variant && std::ranges::count(variants, id, &Result::id) == 0) {
      throw InputError(concat("the case has no variant ", *variant));
    }
  } catch (const InputError& error) {
    throw InputError(formatted("{}:{}: {}", file.path, file.case_line, std::string_view(error.what())));
  }
}

void add_rule(CheckedRules& checked, const RuleFile& file) {
  if (!file.rule.case_id.empty()) {
    check_case(file);
  }
  std::erase_if(checked.rules, [&](const Rule& earlier) { return earlier.name == file.rule.name; });
  checked.rules.push_back(file.rule);
}

void keeping_errors(CheckedRules& checked, const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError& error) {
    checked.errors.emplace_back(error.what());
  }
}

std::vector<fs::path> named_paths(std::span<const std::string> files_and_folders) {
  std::vector<fs::path> paths;
  for (const std::string& name : files_and_folders) {
    if (!fs::exists(name) || rule_paths(name).empty()) {
      throw InputError("there is no rule file at " + name);
    }
    std::ranges::copy(rule_paths(name), std::back_inserter(paths));
  }
  return paths;
}

// How many pairs of neighbouring letters the names share, less the difference of their lengths.
std::ptrdiff_t likeness(std::string_view a, std::string_view b) {
  std::ptrdiff_t shared = 0;
  for (std::size_t at = 0; at + 1 < a.size(); ++at) {
    shared += b.find(a.substr(at, 2)) != std::string_view::npos ? 2 : 0;
  }
  return shared - std::abs(std::ssize(a) - std::ssize(b));
}

}  // namespace

CheckedRules check_rule_files(std::span<const std::string> files_and_folders, const fs::path& home) {
  CheckedRules checked;
  const bool checks_all = files_and_folders.empty();
  if (checks_all) {
    for (const RuleFile& file : shipped_rule_files()) {
      keeping_errors(checked, [&] { add_rule(checked, file); });
    }
  }
  for (const fs::path& path : checks_all ? user_rule_paths(home) : named_paths(files_and_folders)) {
    keeping_errors(checked, [&] { add_rule(checked, read_rule_file(path)); });
  }
  if (checks_all) {
    keeping_errors(checked, [&] { std::ranges::move(read_overrides(home), std::back_inserter(checked.rules)); });
    std::ranges::move(unknown_ignored_rules(checked.rules), std::back_inserter(checked.errors));
  }
  return checked;
}

std::vector<std::string> unknown_ignored_rules(std::span<const Rule> rules) {
  std::vector<std::string> sentences;
  for (const Rule& rule : rules) {
    for (const std::string& name : rule.effect.ignore_rules) {
      if (std::ranges::count(rules, name, &Rule::name) > 0) {
        continue;
      }
      const auto nearest =
          std::ranges::max_element(rules, {}, [&](const Rule& other) { return likeness(name, other.name); });
      sentences.push_back(formatted("{}: no rule is named {}; the nearest is {}", rule.name, name, nearest->name));
    }
  }
  return sentences;
}

std::vector<std::string> unmatched_overrides(std::span<const Rule> rules, std::span<const Subject> devices) {
  std::vector<std::string> sentences;
  for (const Rule& rule : rules) {
    const auto is_reached = [&](const Subject& device) { return applicability(rule, device).applies == Applies::kYes; };
    if (rule.is_override && !devices.empty() && std::ranges::none_of(devices, is_reached)) {
      sentences.push_back(formatted("{}: this override matches none of the devices, such as {}", rule.name,
                                    describe(devices.front().device)));
    }
  }
  return sentences;
}

}  // namespace vkvet
