#include "quirks/formats/reproduction.hpp"

#include <algorithm>

#include "base/text/shell.hpp"
#include "base/text/text.hpp"

namespace vkvet {

std::string reproducing_command(const Run& run, const Result& result) {
  std::vector<std::string> words;
  for (const auto& [name, value] : run.setup) {
    words.push_back(name == "layers" ? "VK_LOADER_LAYERS_ENABLE=" + value : concat(name, "=", value));
  }
  if (!words.empty()) {
    words.insert(words.begin(), "env");
  }
  words.insert(words.end(), {"vkvet", "probe", "--risky", "--case", result.id(), "--seed", std::to_string(run.seed)});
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
