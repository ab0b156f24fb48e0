#include "probe/reports/repro.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "workflows/stored/named_result.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

struct Options {
  std::string id;
  std::string run;
  std::string output;
  bool json = false;
};

// The folder appears whole or not at all.
void write_folder(const fs::path& folder, const std::map<std::string, std::string>& files) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw InputError(folder.string() + " exists already: remove it, or name another with --output");
  }
  const fs::path draft = temporary_beside(folder);
  try {
    fs::create_directories(draft);
    for (const auto& [name, content] : files) {
      write_file(draft / name, content);
    }
    replace_file(draft, folder);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

Exit repro(const Options& options) {
  const auto [run, result] = result_named(options.id, options.run);
  const auto files = reproduction(run, result);
  const fs::path named =
      options.output.empty() ? "vkvet-repro-" + content_hash(run.id + result.id()).substr(0, 8) : options.output;
  const fs::path folder = named.has_filename() ? named : named.parent_path();
  write_folder(folder, files);
  if (options.json) {
    Json document{{"folder", folder.string()}, {"run", run.id}, {"result", result.id()}};
    for (const auto& [name, content] : files) {
      document["files"].push_back(name);
    }
    std::cout << dump_json(document, 2) << '\n';
  } else {
    std::cout << files.at("README.txt") << "\nWritten to " << folder.string() << '\n';
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.add_option("ID", options->id, "CASE@VARIANT or a case, for its newest failure; a run, for its first")
      ->required();
  command.add_option("--run", options->run, "Take it from this run, version or file instead of the newest failure");
  command.add_option("--output", options->output, "The folder to create")->type_name("FOLDER");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return repro(*options); };
}

const Verb kVerb("repro", "Write a folder that shows a driver's developers one failure",
                 "vkvet repro matmul/a=f16/b=f32/m=16/n=2/k=256@portable\n"
                 "vkvet repro 3f2a91 --output bug",
                 declare);

}  // namespace
}  // namespace vkvet
