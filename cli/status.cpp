#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/device_options.hpp"
#include "cli/verb.hpp"
#include "workflows/status/status.hpp"

namespace vkvet {
namespace {

struct Options {
  DeviceChoice choice;
  bool json = false;
};

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  add_device_options(command, options->choice);
  command.add_flag("--json", options->json, "Print JSON");
  return [options] {
    const MachineStatus status = machine_status(options->choice);
    std::cout << (options->json ? dump_json(status_json(status), 2) + '\n' : status_text(status));
    return Exit::kDone;
  };
}

const Verb kStatus(kDefaultVerb, "Say where this machine stands and what to run next; it runs no kernel",
                   "vkvet\n"
                   "vkvet status --json",
                   declare);

}  // namespace
}  // namespace vkvet
