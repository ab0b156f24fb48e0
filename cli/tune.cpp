#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "cli/program_options.hpp"
#include "cli/verb.hpp"
#include "workflows/tune/report.hpp"

namespace vkvet {
namespace {

struct Options {
  TuneRequest request;
  std::optional<Seconds> timeout;
  bool json = false;
};

Exit tune_program(Options& options) {
  ProgramRequest& program = options.request.program;
  if (program.command.empty()) {
    throw InputError("tune needs a program: vkvet tune -- PROGRAM [ARGUMENT...]");
  }
  program.limits = time_limits(options.timeout);
  catch_interrupts();
  const TuneResult result = tune(options.request);
  std::cout << (options.json ? dump_json(tuning_json(result), 1) + '\n' : '\n' + tuning_text(program, result));
  exit_if_interrupted();
  if (!result.error.empty()) {
    throw std::runtime_error(result.error);
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  TuneRequest& request = options->request;
  command.usage("vkvet tune [OPTIONS] -- PROGRAM [ARGUMENT...]");
  CLI::Option* metric = command
                            .add_option("--metric", request.metric.pattern,
                                        "Finds the figure in the output; by default llama-bench's, or the wall time")
                            ->type_name("REGEX");
  const auto set_direction = [&request](const std::string& word) { request.metric.lower_is_better = word == "lower"; };
  command
      .add_option_function<std::string>("--better", set_direction,
                                        "Which way the metric points; by default lower for a time, else higher")
      ->check(CLI::IsMember({"higher", "lower"}))
      ->needs(metric);
  add_seconds_option(
      command, "--budget", request.budget,
      formatted("How long to search; by default {:g}, or more for a slow program", kDefaultBudget.count()));
  add_check_options(command, request.program);
  add_seconds_option(command, "--timeout", options->timeout, "How long one run may take");
  command.add_option("--driver", request.program.driver, "Let the program see only this driver")->type_name("MANIFEST");
  command.add_flag("--json", options->json, "Print JSON");
  return [options, &command] {
    options->request.program.command = command_after_options(command);
    return tune_program(*options);
  };
}

const Verb kTune("tune", "Find the settings that make a Vulkan program fastest here, and keep it right",
                 "vkvet tune -- llama-bench -m model.gguf\n"
                 "vkvet tune --budget 600 --metric '([0-9.]+) fps' --test ./check.sh -- ./render",
                 declare);

}  // namespace
}  // namespace vkvet
