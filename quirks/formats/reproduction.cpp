#include "quirks/formats/reproduction.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// One word for a POSIX shell, quoted if it needs to be.
std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("@%+=:,./_-").find(c) != std::string::npos;
  };
  const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
  return plain ? std::string(word) : concat("'", join(split(word, '\''), R"('\'')"), "'");
}

}  // namespace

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
