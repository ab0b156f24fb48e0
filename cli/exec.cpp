#include <CLI/CLI.hpp>
#include <iostream>

#include "base/core/controls.hpp"
#include "base/core/error.hpp"
#include "base/os/this_process.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "workflows/exec/launch.hpp"

namespace vkvet {
namespace {

[[noreturn]] void exec(const LaunchRequest& request) {
  if (request.command.empty()) {
    throw InputError("exec needs a program: vkvet exec -- PROGRAM [ARGUMENT...]");
  }
  const Launch launch = prepare_launch(request);
  for (const std::string& warning : launch.warnings) {
    std::cerr << "vkvet: warning: " << printable_lines(warning) << '\n';
  }
  std::cerr << "vkvet: " << printable(launch.summary) << '\n';
  try {
    replace_process(launch.command);
  } catch (const std::system_error& error) {
    throw InputError(error.what());
  }
}

Action declare(CLI::App& app) {
  const auto request = std::make_shared<LaunchRequest>();
  // Not a positional option, of which CLI11 would read an argument such as "[a,b]" as a list.
  app.prefix_command()->usage("vkvet exec [OPTIONS] -- PROGRAM [ARGUMENT...]");
  app.add_option("--hide", request->hide, "Also hide these features, or parts of features")
      ->type_name("FEATURE,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--device", request->device, "The GPU that the program will use: only its settings are applied")
      ->type_name("X");
  return [&app, request]() -> Exit {
    request->command = app.remaining();
    if (!request->command.empty() && request->command.front() == "--") {
      request->command.erase(request->command.begin());
    }
    exec(*request);
  };
}

const Verb kExec("exec", "Run an unchanged Vulkan program under the policy, with its cures and tunings",
                 "vkvet exec -- llama-cli -m model.gguf -ngl 99\n"
                 "vkvet exec --hide coopmat,int_dot -- vulkaninfo",
                 declare);

}  // namespace
}  // namespace vkvet
