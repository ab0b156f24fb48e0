#include <CLI/CLI.hpp>
#include <iostream>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "base/os/process.hpp"
#include "base/os/this_process.hpp"
#include "base/text/text.hpp"
#include "cli/local_policy.hpp"
#include "cli/verb.hpp"
#include "db/store/history.hpp"
#include "quirks/layer/name.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

// Puts `item` first in a variable that lists items with colons between.
void put_first(const char* variable, std::string_view item) {
  const char* const old = std::getenv(variable);
  std::vector<std::string_view> items = split(old != nullptr ? old : "", ':');
  std::erase_if(items, [&](std::string_view other) { return other.empty() || other == item; });
  items.insert(items.begin(), item);
  set_environment_variable(variable, join(items, ":"));
}

// Whatever would keep the policy from the program is found here: the loader and the layer would only warn and go on.
void switch_layer_on() {
  const std::filesystem::path folder = install_folder() / "share/vulkan/explicit_layer.d";
  for (const auto& file : {folder / "VkLayer_vkvet_policy.json", install_folder() / "lib/libVkLayer_vkvet_policy.so"}) {
    if (!std::filesystem::exists(file)) {
      throw std::runtime_error(formatted("the policy layer is not installed: {} is missing", file.string()));
    }
  }
  if (folder.string().find(':') != std::string::npos) {
    throw std::runtime_error(formatted("the Vulkan loader cannot search {}, which has a colon", folder.string()));
  }
  const std::filesystem::path policy = std::filesystem::absolute(refreshed_policy_file());
  local_policy({});  // Throws if the file is missing, damaged or newer.
  if (!History::exists(data_folder())) {
    std::cerr << "vkvet: this machine was never probed, so nothing measured here applies; run `vkvet probe` first\n";
  }
  set_environment_variable("VKVET_POLICY", policy);
  // The loader ignores the second variable when the first is set.
  put_first(std::getenv("VK_LAYER_PATH") != nullptr ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", folder.string());
  // Nearest to the program, it sees the device as a probe did through the same layers.
  put_first("VK_INSTANCE_LAYERS", kPolicyLayer);
}

Action declare(CLI::App& app) {
  // Not a positional option, of which CLI11 would read an argument such as "[a,b]" as a list.
  app.prefix_command()->usage("vkvet exec -- PROGRAM [ARGUMENT...]");
  return [&app]() -> Exit {
    std::vector<std::string> command = app.remaining();
    if (!command.empty() && command.front() == "--") {
      command.erase(command.begin());
    }
    if (command.empty()) {
      throw InputError("exec needs a program: vkvet exec -- PROGRAM [ARGUMENT...]");
    }
    switch_layer_on();
    try {
      replace_process({command});
    } catch (const std::system_error& error) {
      throw InputError(error.what());
    }
  };
}

const Verb kExec("exec", "Run an unchanged Vulkan program with what the policy denies hidden from it",
                 "vkvet exec -- llama-cli -m model.gguf -ngl 99\n"
                 "vkvet exec -- vulkaninfo",
                 declare);

}  // namespace
}  // namespace vkvet
