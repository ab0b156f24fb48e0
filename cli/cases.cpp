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
  bool json = false;
};

Exit list_cases(const Options& options) {
  const auto last = static_cast<Suite>(std::ranges::find(kSuiteNames, options.suite) - kSuiteNames.begin());
  Json cases = Json::array();
  Table table{{"Case", "Suite", "Largest tensor"}};
  std::set<std::string> listed;
  for (const Suite suite : {Suite::kQuick, Suite::kStandard, Suite::kFull}) {
    const std::string name(kSuiteNames.at(static_cast<std::size_t>(suite)));
    for (const std::string& id : suite <= last ? suite_cases(suite, options.seed) : std::vector<std::string>()) {
      if (listed.insert(id).second) {
        const CaseInfo info = describe_case(id);
        table.push_back({id, name, format_bytes(info.size.bytes)});
        cases.push_back({{"case", id},
                         {"kernel", info.kernel},
                         {"family", info.family},
                         {"suite", name},
                         {"bytes", info.size.bytes}});
      }
    }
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
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return list_cases(*options); };
}

const Verb kCases("cases", "List the cases of a suite", "vkvet cases\nvkvet cases --suite quick --json", declare);

}  // namespace
}  // namespace vkvet
