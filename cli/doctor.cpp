#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/program_options.hpp"
#include "cli/verb.hpp"
#include "engines/ggml/engine.hpp"
#include "workflows/doctor/diagnosis_report.hpp"
#include "workflows/doctor/engine_tests/machine_examination.hpp"
#include "workflows/doctor/engine_tests/report.hpp"
#include "workflows/probing/probing.hpp"

namespace vkvet {
namespace {

struct Options {
  ProgramRequest program;
  std::filesystem::path ggml;
  ExaminationRequest examination;
  DeviceChoice choice;
  std::optional<Seconds> timeout;
  bool risky = false;
  std::string output;
  bool json = false;
};

Exit diagnose_program(Options& options) {
  if (options.choice.drivers.size() > 1) {
    throw InputError("a program takes one --driver");
  }
  ProgramRequest& request = options.program;
  request.driver = options.choice.drivers.empty() ? "" : options.choice.drivers.front();
  request.limits = time_limits(options.timeout);
  catch_interrupts();
  const Diagnosis diagnosis = diagnose(request, options.risky);
  const std::string document = dump_json(diagnosis_json(diagnosis), 1) + '\n';
  // The text has the program's last lines, and what to do next.
  (options.json ? std::cerr : std::cout) << '\n' << diagnosis_text(request, diagnosis);
  std::cout << (options.json ? document : "");
  if (!options.output.empty()) {
    write_file(options.output, document);
  }
  exit_if_interrupted();
  const bool used_gpu = diagnosis.conclusion != Conclusion::kNoVulkan && diagnosis.conclusion != Conclusion::kNoDevice;
  return used_gpu ? Exit::kDone : Exit::kCannotRun;
}

Exit examine_with_ggml(Options& options) {
  refuse_policy_layer();
  ExaminationRequest& request = options.examination;
  request.engine = &ggml_engine();
  request.program = request.engine->find_tests(options.ggml);
  request.home = data_folder();
  request.tool_version = tool_version();
  request.case_timeout = options.timeout.value_or(request.case_timeout);
  request.risky = options.risky;

  const MachineExamination examined = examine_machine(options.choice, request);
  const std::string document = dump_json(examinations_json(examined.examinations), 1) + '\n';
  if (!options.output.empty() && !examined.examinations.empty()) {
    write_file(options.output, document);
  }
  if (options.json) {
    std::cout << document;
  } else {
    for (const Examination& examination : examined.examinations) {
      std::cout << '\n' << examination_text(examination);
    }
  }
  exit_if_interrupted();
  return examined.complete ? Exit::kDone : Exit::kCannotRun;
}

Exit doctor(Options& options) {
  if (options.program.command.empty() == options.ggml.empty()) {
    throw InputError("doctor needs either a program, as in `vkvet doctor -- PROGRAM [ARGUMENT...]`, or --ggml PATH");
  }
  check_writable(options.output);
  return options.ggml.empty() ? diagnose_program(options) : examine_with_ggml(options);
}

// Returns --ggml, which the others need.
CLI::Option* add_ggml_options(CLI::App& command, Options& options) {
  ExaminationRequest& request = options.examination;
  CLI::Option* ggml =
      command
          .add_option("--ggml", options.ggml, "Instead of a program: ggml's test-backend-ops, or a folder that has it")
          ->type_name("PATH");
  command
      .add_option("--op", request.operations, "Operations or globs; by default those of language and diffusion models")
      ->type_name("OP,...")
      ->delimiter(',')
      ->needs(ggml);
  command.add_option("--params", request.params, "Only cases whose parameters fit this")
      ->type_name("REGEX")
      ->needs(ggml);
  command.add_option("--per-op", request.cases_per_operation, "Cases to run of each operation; 0 for all")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str()
      ->needs(ggml);
  return ggml;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.usage("vkvet doctor [OPTIONS] -- PROGRAM [ARGUMENT...]\nvkvet doctor [OPTIONS] --ggml PATH");
  const std::vector<CLI::Option*> checks = add_check_options(command, options->program);
  CLI::Option* ggml = add_ggml_options(command, *options);
  for (CLI::Option* check : checks) {
    check->excludes(ggml);
  }
  add_seconds_option(command, "--timeout", options->timeout, "How long one run of the program, or one case, may take");
  command.add_flag("--risky", options->risky, "Also run what is expected to reset the GPU, and search for its cure");
  add_device_options(command, options->choice);
  command.get_option("--device")->needs(ggml);
  command.add_option("--output", options->output, "Also write the JSON to this file")->type_name("FILE");
  command.add_flag("--json", options->json, "Print JSON");
  return [options, &command] {
    options->program.command = command_after_options(command);
    return doctor(*options);
  };
}

const Verb kDoctor("doctor", "Find the least that must change for a Vulkan program, or ggml's own tests, to work",
                   "vkvet doctor -- llama-perplexity -m model.gguf -f text.txt\n"
                   "vkvet doctor --reference './program --cpu' -- ./program\n"
                   "vkvet doctor --ggml llama.cpp/build --op MUL_MAT --params 'type_a=q4_K' --per-op 0",
                   declare);

}  // namespace
}  // namespace vkvet
