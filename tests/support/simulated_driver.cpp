#include "tests/support/simulated_driver.hpp"

#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/core/strings.hpp"
#include "base/os/files.hpp"

namespace vkvet {

std::string simulated_driver(Sandbox& sandbox, const Json& script, std::string_view name) {
  constexpr std::size_t kMostBytes = 1 << 16;
  Json layer = parse_json(read_file(install_folder() / "tests/layers/VkLayer_vkvet_fault.json", kMostBytes));
  layer["layer"]["library_path"] = install_folder() / "lib/libVkLayer_vkvet_fault.so";
  layer["layer"]["disable_environment"] = {{"VKVET_NO_FAULTS", "1"}};
  sandbox.write("implicit_layers/fault.json", dump_json(layer));
  sandbox.environment["VK_ADD_IMPLICIT_LAYER_PATH"] = sandbox.path("implicit_layers");
  sandbox.environment["VK_LOADER_LAYERS_ALLOW"] = "VK_LAYER_VKVET_fault";

  Json manifest = parse_json(read_file(lavapipe_manifest(), kMostBytes));
  manifest["vkvet_fault"] = script;
  return sandbox.write(concat(name, ".json"), dump_json(manifest));
}

void put_fault_layer_below_ours(Sandbox& sandbox) {
  sandbox.environment.erase("VK_ADD_IMPLICIT_LAYER_PATH");
  sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "tests/layers";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_fault";
}

std::vector<std::uint64_t> read_fault_log(const std::filesystem::path& file) {
  std::ifstream log(file);
  return {std::istream_iterator<std::uint64_t>(log), {}};
}

}  // namespace vkvet
