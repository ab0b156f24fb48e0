#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "base/json/json.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string suite = "standard";
  std::uint32_t seed = 1;
  bool calibration = false;
  bool json = false;
};

struct ListedCase {
  CaseInfo info;
  std::string suite;  // The first that has it.
};

std::vector<ListedCase> cases_of(const Options& options) {
  const auto last = static_cast<Suite>(std::ranges::find(kSuiteNames, options.suite) - kSuiteNames.begin());
  std::vector<ListedCase> cases;
  std::set<std::string> listed;
  const auto add = [&](std::span<const std::string> ids, std::string_view suite) {
    for (const std::string& id : ids) {
      if (listed.insert(id).second) {
        cases.push_back({describe_case(id), std::string(suite)});
      }
    }
  };
  for (const Suite suite : {Suite::kQuick, Suite::kStandard, Suite::kFull}) {
    if (suite <= last) {
      add(suite_cases(suite, options.seed), kSuiteNames.at(static_cast<std::size_t>(suite)));
    }
  }
  if (options.calibration) {
    for (const CalibrationGrid& grid : calibration_grids(false)) {
      add(grid.cases, "calibration");
      add(grid.largest, "calibration");
    }
  }
  return cases;
}

Exit list_cases(const Options& options) {
  Json cases = Json::array();
  Table table{{"Case", "Suite", "Largest tensor"}};
  for (const auto& [info, suite] : cases_of(options)) {
    table.push_back({info.id, suite, format_bytes(info.size.bytes)});
    cases.push_back({{"case", info.id},
                     {"kernel", info.kernel},
                     {"family", info.family},
                     {"suite", suite},
                     {"bytes", info.size.bytes}});
  }
  std::cout << (options.json ? dump_json({{"cases", cases}}, 2) + '\n' : terminal_table(table));
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  command.add_option("--suite", options->suite, "Each suite holds the ones before it")
      ->capture_default_str()
      ->check(CLI::IsMember(std::vector<std::string>(kSuiteNames.begin(), kSuiteNames.end())));
  command.add_option("--seed", options->seed, "Draws the swept shapes of the full suite")->capture_default_str();
  command.add_flag("--calibration", options->calibration, "Also list the cases on which a GPU's picks are calibrated");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return list_cases(*options); };
}

const Verb kCases("cases", "List the cases of a suite", "vkvet cases\nvkvet cases --suite quick --json", declare);

}  // namespace
}  // namespace vkvet
