#include "cli/check_program.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/check/case_check.hpp"
#include "workflows/check/check_report.hpp"
#include "workflows/check/check_runs.hpp"
#include "workflows/probing/probing.hpp"

namespace vkvet {
namespace {

// What would keep the findings from being stored is found before anything runs.
void prepare(const CheckRequest& request) {
  refuse_policy_layer();
  if (!request.output.empty()) {
    std::filesystem::create_directories(request.output);
    check_writable(request.output / "case");
  }
  const History history(data_folder());
  catch_interrupts();
}

void print_lines(std::string_view text, std::ostream& stream) {
  stream << text << (text.empty() || text.ends_with('\n') ? "" : "\n") << std::flush;
}

Exit show(const ProgramCheck& check, const CheckDisplay& display, const std::string& text) {
  std::cout << (display.json ? dump_json(check_json(check), 2) + '\n' : text) << std::flush;
  exit_if_interrupted();
  if (check.first_problem() != nullptr) {
    return Exit::kGateFailed;
  }
  return check.count(reference::Finding::kAgrees) > 0 ? Exit::kDone : Exit::kCannotRun;
}

}  // namespace

Exit check_command(const CheckRequest& request, const CheckDisplay& display) {
  prepare(request);
  const auto pass_output_on = [&](const ProgramRun& run) {
    print_lines(run.program.errors, std::cerr);
    print_lines(run.program.output, display.json ? std::cerr : std::cout);
    if (!run.vulkan.devices.empty()) {
      std::cerr << formatted("vkvet: judging its dispatches, for up to about {:g} s\n", request.budget.count());
    }
  };
  std::cerr << "vkvet: recording the program, whose output is shown when it ends\n";
  const ProgramCheck check = check_program(request, pass_output_on);
  if (check.dispatches == 0 && check.findings.empty()) {
    exit_if_interrupted();
    throw std::runtime_error(no_dispatch_text(check));
  }
  store_findings(check);
  return show(check, display, "\n" + check_text(check, display.verbose));
}

Exit check_folders_on_driver(const std::vector<std::string>& folders, const DeviceChoice& choice, Seconds budget,
                             bool risky, const CheckDisplay& display) {
  ProbeTask task{.choice = choice, .request = {.cases = folders}, .tool_version = std::string(tool_version())};
  task.settings.risky = risky;
  const ProgramCheck check = check_cases_on(task, budget);
  return show(check, display, cases_text(check));
}

Exit check_folders_as(const std::vector<std::string>& folders, const Run& run, Seconds time_for_each,
                      const CheckDisplay& display) {
  const ProgramCheck check = check_cases_as(folders, {run.device, {}, run.capabilities}, time_for_each);
  return show(check, display, cases_text(check) + "No driver ran, so this says nothing about one.\n");
}

}  // namespace vkvet
