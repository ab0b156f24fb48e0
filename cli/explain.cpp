#include "workflows/explain/explain.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/formats/rule_files.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> files;
  Question question;
  bool all = false;
  bool json = false;
};

Explanation explain_with_data_folder(const Input& input, const Question& question) {
  const std::vector<Rule> rules = load_rules(data_folder());
  const auto plan = [](std::string_view id, const Capabilities& capabilities) {
    return planned_results(id, capabilities);
  };
  Knowledge knowledge{rules, plan, {.pulled = pulled_policy_file(data_folder())}};
  if (!History::exists(data_folder())) {
    return explain(input, question, knowledge);
  }
  History history(data_folder());
  const Transaction db = history.read();
  knowledge.measurements.history = db.operator->();
  return explain(input, question, knowledge);
}

Exit explain_files(const Options& options) {
  if (options.files.empty() && options.question.given.device.empty()) {
    throw InputError("name a file, - for standard input, or a GPU with --device");
  }
  Input input;
  for (const std::string& file : options.files) {
    add_file(input, file);
  }
  const Explanation explanation = explain_with_data_folder(input, options.question);
  if (options.json) {
    std::cout << dump_json(explanation_json(explanation), 2) << '\n';
  } else {
    std::cout << explanation_text(explanation, options.all ? Detail::kAll : Detail::kAnswer);
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  GivenIdentity& given = options->question.given;
  command.add_option("files", options->files, "Reports, logs, runs or the text of a bug report; - for standard input");
  command.add_flag("--all", options->all, "After the answer, show every device, failure, feature and rule");
  command
      .add_option("--device", given.device,
                  "The GPU in question: part of a name in the files, or a name that they lack")
      ->type_name("NAME");
  command.add_option("--driver", given.driver, "The driver, such as radv, for a report that names none")
      ->type_name("NAME");
  command.add_option("--driver-version", given.driver_version, "The version, for a report that has none");
  command.add_option("--os", given.os, "The operating system, for a report that has none");
  command
      .add_option("--case", options->question.cases, "Also say whether this case fits, and which variant would serve")
      ->allow_extra_args(false);
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return explain_files(*options); };
}

const Verb kExplain("explain", "Say what went wrong in somebody's report or log, why, and what to do next",
                    "vkvet explain vulkaninfo.txt llama.log\n"
                    "vkvet explain llama.log --driver-version 25.0.7 --all\n"
                    "vkvet explain --device 'RX 6600' --os windows\n"
                    "vkvet explain report.json --case im2col/dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1",
                    declare);

}  // namespace
}  // namespace vkvet
