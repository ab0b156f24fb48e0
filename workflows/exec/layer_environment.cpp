#include "workflows/exec/layer_environment.hpp"

#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr char kFilterSeparator = ',';

// What the program would get.
std::optional<std::string> value_in(const Environment& changes, const std::string& name) {
  const auto changed = changes.find(name);
  return changed != changes.end() ? changed->second : environment_variable(name);
}

// Puts `item` first in a variable that is a list.
void put_first(Environment& changes, const std::string& name, std::string_view item, char separator) {
  const std::string old = value_in(changes, name).value_or("");
  std::vector<std::string_view> items = split(old, separator);
  std::erase_if(items, [&](std::string_view other) { return other.empty() || other == item; });
  items.insert(items.begin(), item);
  changes[name] = join(items, std::string_view(&separator, 1));
}

// The loader would only warn of a layer that it cannot find, and go on without it.
void make_layer_findable(Environment& changes) {
  const fs::path search_root = install_folder() / "share/vkvet/loader";
  const fs::path manifests = search_root / "vulkan/explicit_layer.d";
  for (const fs::path& file :
       {manifests / "VkLayer_vkvet_policy.json", install_folder() / "lib/libVkLayer_vkvet_policy.so"}) {
    if (!fs::exists(file)) {
      throw std::runtime_error(formatted("the policy layer is not installed: {} is missing", file.string()));
    }
  }
  if (manifests.string().find(kPathListSeparator) != std::string::npos) {
    throw std::runtime_error(formatted("the Vulkan loader cannot search {}, which has a colon", manifests.string()));
  }
  // Every loader searches XDG_CONFIG_DIRS, while those before 1.3.207 ignore VK_ADD_LAYER_PATH.
  if (value_in(changes, "XDG_CONFIG_DIRS").value_or("").empty()) {
    changes["XDG_CONFIG_DIRS"] = "/etc/xdg";
  }
  put_first(changes, "XDG_CONFIG_DIRS", search_root.string(), kPathListSeparator);
  // The first of these replaces that search. The second comes before it, and may lead to another vkvet's layer.
  for (const char* name : {"VK_LAYER_PATH", "VK_ADD_LAYER_PATH"}) {
    if (value_in(changes, name)) {
      put_first(changes, name, manifests.string(), kPathListSeparator);
    }
  }
}

void enable_layer(Environment& changes, std::string_view name) {
  // Nearest to the program, it sees the device as a probe did through the same layers.
  put_first(changes, "VK_INSTANCE_LAYERS", name, kPathListSeparator);
  // With some loaders, only this one wins over VK_LOADER_LAYERS_DISABLE.
  put_first(changes, "VK_LOADER_LAYERS_ENABLE", name, kFilterSeparator);
}

std::optional<std::string> unset_if_empty(std::string value) {
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

}  // namespace

Environment layer_environment(const Settings& settings, const LayerOptions& options) {
  std::vector<layer::HideRequest> requests = options.requests;
  for (const std::string& feature : settings.hide) {
    check_can_hide(feature);
    requests.push_back({.feature = feature});
  }
  Environment changes = settings.env;
  make_layer_findable(changes);
  if (options.second_layer != nullptr) {
    enable_layer(changes, options.second_layer);
  }
  enable_layer(changes, layer::kPolicyLayer);
  // Each is set or unset, so that nothing is inherited from an outer `exec`.
  changes[layer::kHideVariable] = unset_if_empty(layer::format_hide_requests(requests));
  changes[layer::kAnnouncedVariable] =
      unset_if_empty(options.quiet ? layer::kEveryDevice : join(options.announced, ","));
  changes[layer::kNoPolicyVariable] = unset_if_empty(options.policy_file.empty() ? "1" : "");
  if (!options.policy_file.empty()) {
    changes["VKVET_POLICY"] = fs::absolute(options.policy_file).string();
  }
  // An outer report stays on: `doctor` must see a program that a script starts through `exec`.
  if (!options.report_file.empty()) {
    changes[layer::kReportVariable] = fs::absolute(options.report_file).string();
  }
  return changes;
}

}  // namespace vkvet
