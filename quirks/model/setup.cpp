#include "quirks/model/setup.hpp"

#include <algorithm>
#include <set>

#include "base/core/strings.hpp"
#include "base/os/host/environment.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/driver_variables.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kLongestValue = 256;

// The loader's filters are globs that ignore case, such as "*vkvet*".
bool is_our_layer(std::string_view filter) {
  const std::string lower = lower_case(filter);
  return matches_glob("*vkvet*", lower) &&
         (matches_glob(lower, "vk_layer_vkvet_policy") || lower == "vk_layer_vkvet_capture");
}

// The explicit layers that the environment enables.
std::set<std::string> named_layers() {
  std::set<std::string> layers;
  for (const auto& [name, value] : environment_variables()) {
    if (name == "VK_INSTANCE_LAYERS" || name == "VK_LOADER_LAYERS_ENABLE") {
      for (const std::string_view layer : split(value, name == "VK_INSTANCE_LAYERS" ? kPathListSeparator : ',')) {
        layers.emplace(layer);
      }
    }
  }
  return layers;
}

bool is_short_and_plain(std::string_view text, std::string_view punctuation) {
  const auto is_plain = [&](char c) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    return is_letter || (c >= '0' && c <= '9') || punctuation.find(c) != std::string_view::npos;
  };
  return text.size() <= kLongestValue && std::ranges::all_of(text, is_plain);
}

// A number, or a list of flags: "512", "nocache,llvm", "gc=2,c=1".
bool is_list_of_flags(std::string_view value) { return is_short_and_plain(value, "_-+.,:;=!* "); }

// What the loader can take for a layer: its name, a glob, or a class such as "~explicit~".
bool is_layer_filter(std::string_view text) {
  const bool is_name = lower_case(text).starts_with("vk_layer_");
  const bool is_glob = text.starts_with('*') || text.ends_with('*');
  const bool is_class = matches_glob("~*~", text);
  return (is_name || is_glob || is_class) && is_short_and_plain(text, "_-*~");
}

std::string documented_layers(std::string_view list) {
  std::set<std::string_view> layers;
  for (const std::string_view layer : split(list, ',')) {
    if (!layer.empty() && !is_our_layer(layer)) {
      layers.insert(is_layer_filter(layer) ? layer : kWithheldValue);
    }
  }
  return join(layers, ",");
}

std::string documented_value(std::string_view driver, std::string_view name, std::string_view value) {
  if (name == kLayersKey) {
    return documented_layers(value);
  }
  if (value.empty() || !is_driver_variable(driver, name)) {
    return "";
  }
  return std::string(is_list_of_flags(value) && !is_path_variable(name) ? value : kWithheldValue);
}

}  // namespace

Setup documented_setup(const Device& device, const Setup& setup) {
  const std::string driver = driver_name(device).value_or("");
  Setup documented;
  for (const auto& [name, value] : setup) {
    if (std::string kept = documented_value(driver, name, value); !kept.empty()) {
      documented.emplace(name, std::move(kept));
    }
  }
  return documented;
}

Setup current_setup(const Device& device) {
  Setup variables{{std::string(kLayersKey), join(named_layers(), ",")}};
  for (const auto& [name, value] : environment_variables()) {
    variables.emplace(name, value);
  }
  return documented_setup(device, variables);
}

bool policy_layer_is_on() { return std::ranges::any_of(named_layers(), is_our_layer); }

std::string describe(const Device& device, const Setup& setup) {
  std::string text = describe(device) + (setup.empty() ? "" : " with");
  for (const auto& [name, value] : setup) {
    text += concat(" ", name, "=", value);
  }
  return text;
}

}  // namespace vkvet
