#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/verb.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

struct Options {
  DeviceChoice choice;
  bool json = false;
};

Json as_json(const Machine& machine) {
  Json document{{"devices", Json::array()}, {"problems", Json::array()}};
  for (const LocalDevice& local : machine.devices) {
    document["devices"].push_back({{"number", local.number},
                                   {"device", local.device},
                                   {"manifest", local.manifest.string()},
                                   {"setup", current_setup(local.device)},
                                   {"capabilities", local.capabilities}});
  }
  for (const auto& [manifest, reason] : machine.problems) {
    document["problems"].push_back({{"manifest", manifest.string()}, {"reason", reason}});
  }
  return document;
}

std::string type_of(const LocalDevice& local) {
  if (local.device.stub) {
    return "executes nothing";
  }
  return local.is_software() ? "software" : local.device.type.value_or("unknown");
}

std::string as_table(const Machine& machine) {
  Table table{{"#", "DEVICE", "TYPE", "ID", "DRIVER", "MANIFEST"}};
  for (const LocalDevice& local : machine.devices) {
    const Device& device = local.device;
    const auto version = driver_version(device);
    table.push_back({std::to_string(local.number), device.name, type_of(local),
                     formatted("{:04x}:{:04x}", device.vendor_id.value_or(0), device.device_id.value_or(0)),
                     driver_name(device).value_or("unknown") + (version ? " " + version->text : ""), local.manifest});
  }
  return terminal_table(table);
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  add_device_options(command, options->choice);
  command.add_flag("--json", options->json, "Print JSON, with each device's capabilities");
  return [options] {
    const Machine machine = find_devices(options->choice);
    std::cout << (options->json ? dump_json(as_json(machine), 2) + '\n' : as_table(machine));
    return Exit::kDone;
  };
}

const Verb kVerb("devices", "List this machine's Vulkan devices",
                 "vkvet devices\n"
                 "vkvet devices --driver /usr/share/vulkan/icd.d/radeon_icd.x86_64.json --json",
                 declare);

}  // namespace
}  // namespace vkvet
