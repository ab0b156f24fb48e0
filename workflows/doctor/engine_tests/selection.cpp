#include "workflows/doctor/engine_tests/selection.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// By a hash of the name: the engine's nested loops would alias with a stride, and its next version keeps the choice.
std::vector<std::string> sample(std::vector<std::string> cases, std::size_t most, const EarlierFailures& earlier) {
  if (most == 0 || cases.size() <= most) {
    return cases;
  }
  std::vector<std::string> hashes(cases.size());
  std::ranges::transform(cases, hashes.begin(), content_hash);
  std::ranges::sort(hashes);
  std::erase_if(cases, [&](const auto& name) { return content_hash(name) >= hashes[most] && !earlier.contains(name); });
  return cases;
}

std::map<std::string, std::vector<std::string>> cases_by_operation(const EngineTests& tests) {
  std::map<std::string, std::vector<std::string>> by_operation;
  std::set<std::string_view> seen;
  for (const std::string& name : tests.cases()) {
    if (seen.insert(name).second) {
      by_operation[tests.planned(name).family].push_back(name);
    }
  }
  return by_operation;
}

}  // namespace

std::vector<SelectedOperation> select_cases(const EngineTests& tests, const std::vector<std::string>& globs,
                                            std::size_t most, const EarlierFailures& earlier) {
  const auto by_operation = cases_by_operation(tests);
  std::vector<SelectedOperation> operations;
  for (const std::string& glob : globs.empty() ? tests.common_operations() : globs) {
    bool fits_any = false;
    for (const auto& [name, cases] : by_operation) {
      if (!matches_glob(glob, name)) {
        continue;
      }
      fits_any = true;
      if (std::ranges::count(operations, name, &SelectedOperation::name) == 0) {
        operations.push_back({.name = name, .total = cases.size(), .cases = sample(cases, most, earlier)});
      }
    }
    if (!fits_any && !globs.empty()) {
      throw std::runtime_error(formatted("the engine has no case of {} to run, or none that fits --params; it has {}",
                                         glob, join(std::views::keys(by_operation))));
    }
  }
  if (operations.empty()) {
    throw std::runtime_error("the engine has no case to run");
  }
  return operations;
}

}  // namespace vkvet
