#include <charconv>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/probe_options.hpp"

namespace vkvet {
namespace {

// Unlike CLI::Range, this refuses "nan".
CLI::Validator seconds_from(double least) {
  return {[least](const std::string& text) {
            const double value = std::strtod(text.c_str(), nullptr);
            return value >= least && value <= 86400 ? "" : formatted("{} is not from {} to 86400 seconds", text, least);
          },
          ""};
}

void add_deadline(CLI::App& command, const std::string& name, Seconds& deadline, bool& exact, const std::string& help) {
  const auto set = [&deadline, &exact](double value) {
    deadline = Seconds(value);
    exact = true;
  };
  command.add_option_function<double>(name, set, help)
      ->type_name("SECONDS")
      ->default_str(formatted("{:g}", deadline.count()))
      ->check(seconds_from(0.1));
}

void read_tuning(const std::vector<std::string>& assignments, ProbeRequest& request) {
  for (const std::string& text : assignments) {
    const char* end = text.data() + text.size();
    const std::string name = text.substr(0, text.find('='));
    const auto read = std::from_chars(std::min(end, text.data() + name.size() + 1), end, request.tuning[name]);
    if (read.ec != std::errc() || read.ptr != end) {
      throw InputError(formatted("--tuning {} is not NAME=NUMBER", printable(text)));
    }
  }
}

}  // namespace

void add_probe_options(CLI::App& command, ProbeOptions& options) {
  ProbeTask& task = options.task;
  task.tool_version = tool_version();
  ProbeRequest& request = task.request;
  command.add_option("--suite", request.suite, "Which cases to run")
      ->check(CLI::IsMember(std::vector<std::string>(kSuiteNames.begin(), kSuiteNames.end())))
      ->capture_default_str();
  command
      .add_option("--case", request.cases,
                  "Only this CASE, CASE@VARIANT, kernel, glob over the suite, or folder of shader cases; repeatable")
      ->type_name("ID_OR_DIR")
      ->allow_extra_args(false);
  add_device_options(command, task.choice);
  command.add_option("--output", task.output, "Also write the runs to this file")->type_name("FILE");
  command.add_flag("--json", options.json, "Print JSON");
  command.add_flag("--risky", task.settings.risky, "Also run what is expected to reset the GPU, and repeat what does");
  command.add_flag("--beyond-limits", request.beyond_limits, "Ignore advertised size limits, which Vulkan forbids");
  command.add_flag("--compile-only", request.compile_only,
                   "Make the pipelines and run nothing; the outcome is `compiled`");
  command.add_option("--seed", request.seed, "Draws the inputs, and the full suite's shapes")->capture_default_str();
  command.add_option("--rounds", request.rounds, "Time every pass in this many fresh processes")
      ->check(CLI::Range(1, 100));
  command
      .add_option("--budget", request.budget_s,
                  "Skip a result that is projected to take longer; for a shader case, the reference's time")
      ->type_name("SECONDS")
      ->check(seconds_from(0.001));
  command
      .add_option("--tune", request.tune_s,
                  "Time to calibrate picks or, with --case, to search those cases' tunings; 0 for none")
      ->type_name("SECONDS")
      ->check(seconds_from(0));
  command
      .add_option_function<std::vector<std::string>>(
          "--tuning", [&request](const auto& given) { read_tuning(given, request); },
          "A tile or workgroup size to use, as a result's `tuning` names it; repeatable")
      ->type_name("NAME=NUMBER")
      ->delimiter(',')
      ->allow_extra_args(false);
  Deadlines& deadlines = task.settings.deadlines;
  add_deadline(command, "--compile-timeout", deadlines.compile, deadlines.exact, "How long one shader may compile");
  add_deadline(command, "--run-timeout", deadlines.run, deadlines.exact, "How long a case may go without progress");
}

}  // namespace vkvet
