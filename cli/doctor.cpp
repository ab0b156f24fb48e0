#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/verb.hpp"
#include "engines/ggml/engine.hpp"
#include "workflows/doctor/engine_tests/machine_examination.hpp"
#include "workflows/doctor/engine_tests/report.hpp"
#include "workflows/probing/probing.hpp"

namespace vkvet {
namespace {

struct Options {
  std::filesystem::path ggml;
  DeviceChoice choice;
  ExaminationRequest examination;
  std::string output;
  bool json = false;
};

Exit examine_with_ggml(Options& options) {
  refuse_policy_layer();
  ExaminationRequest& request = options.examination;
  request.engine = &ggml_engine();
  request.program = request.engine->find_tests(options.ggml);
  request.home = data_folder();
  request.tool_version = tool_version();
  check_writable(options.output);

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

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  ExaminationRequest& request = options->examination;
  command.add_option("--ggml", options->ggml, "ggml's test-backend-ops, or the folder or build tree that has it")
      ->type_name("PATH")
      ->required();
  command
      .add_option("--op", request.operations, "Operations or globs; by default those of language and diffusion models")
      ->type_name("OP,...")
      ->delimiter(',');
  command.add_option("--params", request.params, "Only cases whose parameters fit this")->type_name("REGEX");
  command.add_option("--per-op", request.cases_per_operation, "Cases to run of each operation; 0 for all")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str();
  command
      .add_option_function<unsigned>(
          "--timeout", [&request](unsigned seconds) { request.case_timeout = Seconds(seconds); },
          "How long one case may take, with its shaders and its reference")
      ->type_name("SECONDS")
      ->default_str(formatted("{:g}", request.case_timeout.count()))
      ->check(CLI::Range(1, 86400));
  command.add_flag("--risky", request.risky, "Also run what is expected to reset the GPU, and search for its cure");
  add_device_options(command, options->choice);
  command.add_option("--output", options->output, "Also write the runs to this file")->type_name("FILE");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return examine_with_ggml(*options); };
}

const Verb kDoctor("doctor", "Run ggml's own tests, survive their crashes, and find the switches that cure what fails",
                   "vkvet doctor --ggml llama.cpp/build\n"
                   "vkvet doctor --ggml llama.cpp/build --op MUL_MAT --params 'type_a=q4_K' --per-op 0\n"
                   "eval \"$(vkvet policy --format ggml-env)\"",
                   declare);

}  // namespace
}  // namespace vkvet
