#include "quirks/formats/reproduction.hpp"

#include <algorithm>

#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {

std::vector<std::string> assignments_of(const Setup& setup) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : setup) {
    std::vector<std::string_view> items = split(value, ',');
    std::erase(items, kWithheldValue);
    if (!items.empty()) {
      assignments.push_back(concat(name == kLayersKey ? "VK_LOADER_LAYERS_ENABLE" : name, "=", join(items, ",")));
    }
  }
  return assignments;
}

std::string device_selector(const Device& device) {
  const std::string ids = formatted("{:04x}:{:04x}", device.vendor_id.value_or(0), device.device_id.value_or(0));
  const auto driver = driver_name(device);
  return driver ? concat(*driver, ":", ids) : ids;
}

std::string reproducing_command(const Run& run, const Result& result) {
  std::vector<std::string> words = assignments_of(run.setup);
  if (!words.empty()) {
    words.insert(words.begin(), "env");
  }
  words.insert(words.end(), {"vkvet", "probe", "--risky", "--case", result.id(), "--seed",
                             std::to_string(result.seed.value_or(run.seed))});
  words.insert(words.end(), {"--device", device_selector(run.device)});
  if (run.is_compile_only()) {
    words.emplace_back("--compile-only");
  }
  if (run.suite == "full") {
    words.insert(words.end(), {"--suite", "full"});
  }
  if (run.went_beyond_limits()) {
    words.emplace_back("--beyond-limits");
  }
  for (const auto& [name, value] : result.tuning) {
    words.insert(words.end(), {"--tuning", formatted("{}={}", name, value)});
  }
  std::ranges::transform(words, words.begin(), [](const std::string& word) { return shell_quoted(printable(word)); });
  return join(words, " ");
}

}  // namespace vkvet
