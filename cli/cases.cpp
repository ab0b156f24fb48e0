#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/shell.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "compute/cases/case_folder.hpp"
#include "compute/cases/case_template.hpp"
#include "compute/kernels/catalog.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

struct Options {
  std::vector<fs::path> folders;
  std::vector<fs::path> shaders;
  fs::path output;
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

std::vector<ListedCase> shader_cases_in(std::span<const fs::path> folders) {
  std::vector<ListedCase> cases;
  for (const fs::path& given : folders) {
    for (const fs::path& path : case_folders_in(given)) {
      const CaseFolder folder = read_case_folder(path);
      for (const CaseSize& size : folder.sizes) {
        cases.push_back({{.id = size.case_id, .kernel = "shader", .family = folder.family, .size = size.size}, "-"});
      }
    }
  }
  return cases;
}

Exit write_template(const Options& options) {
  const std::string manifest = case_template(options.shaders);
  if (options.output.empty()) {
    std::cout << manifest;
    return Exit::kDone;
  }
  std::map<fs::path, std::string> files{{options.output / kCaseManifest, manifest}};
  for (const fs::path& shader : options.shaders) {
    if (!files.emplace(options.output / shader.filename(), read_file(shader, kMostSpirvBytes)).second) {
      throw InputError(concat("two of the files would be named ", printable(shader.filename().string())));
    }
  }
  for (const auto& [file, contents] : files) {
    if (fs::exists(file) && read_file(file, kMostSpirvBytes) != contents) {
      throw InputError(concat(printable(file.string()), " exists already: remove it, or name another --output"));
    }
  }
  fs::create_directories(options.output);
  for (const auto& [file, contents] : files) {
    write_file(file, contents);
  }
  std::cout << formatted("Wrote {}. Fit its sizes and values to the shader, then run: vkvet probe --case {}\n",
                         printable((options.output / kCaseManifest).string()),
                         shell_quoted(printable(options.output.string())));
  return Exit::kDone;
}

Exit list_cases(const Options& options) {
  Json cases = Json::array();
  Table table{{"Case", "Suite", "Largest tensor"}};
  for (const auto& [info, suite] : options.folders.empty() ? cases_of(options) : shader_cases_in(options.folders)) {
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
  CLI::Option* folders =
      command.add_option("folder", options->folders, "List the shader cases here instead")->type_name("DIR");
  CLI::Option* shaders = command
                             .add_option("--template", options->shaders,
                                         "Print a case.json for these SPIR-V files, as variants of one case")
                             ->type_name("FILE")
                             ->excludes(folders);
  command.add_option("--output", options->output, "Make that case here, with a copy of the files")
      ->type_name("DIR")
      ->needs(shaders);
  return [options] { return options->shaders.empty() ? list_cases(*options) : write_template(*options); };
}

const Verb kCases("cases", "List the cases of a suite or a folder, or write one for your shader",
                  "vkvet cases\nvkvet cases --suite quick --json\nvkvet cases --template scale.spv --output scale",
                  declare);

}  // namespace
}  // namespace vkvet
