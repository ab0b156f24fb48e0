#include "workflows/explain/explain.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "db/store/history.hpp"
#include "quirks/formats/rule_files.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> files;
  Question question;
  bool json = false;
};

Exit explain_files(const Options& options) {
  Input all;
  for (const std::string& file : options.files) {
    add_file(all, file);
  }
  const std::vector<Rule> rules = load_rules(data_folder());
  const auto answer = [&](Connection* db) {
    const auto plan = [](std::string_view id, const Capabilities& capabilities) {
      return planned_results(id, capabilities);
    };
    return explain(all, options.question, rules, plan, db);
  };
  const Json explanation =
      History::exists(data_folder()) ? answer(History(data_folder()).read().operator->()) : answer(nullptr);
  std::cout << (options.json ? dump_json(explanation, 2) + '\n' : explanation_text(explanation));
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  command.add_option("files", options->files, "Reports, logs or runs; - for standard input")->required();
  command
      .add_option("--case", options->question.cases, "Also say whether this case fits, and which variant would serve")
      ->allow_extra_args(false);
  command.add_option("--driver-version", options->question.given.driver_version,
                     "The version, for a report that has none");
  command.add_option("--os", options->question.given.os, "The operating system, for a report that has none");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return explain_files(*options); };
}

const Verb kExplain("explain", "Say what is known about the devices in somebody's report or log",
                    "vkvet explain vulkaninfo.txt llama.log\n"
                    "vkvet explain llama.log --driver-version 25.0.7\n"
                    "vkvet explain report.json --case im2col/dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1",
                    declare);

}  // namespace
}  // namespace vkvet
