#include "engines/ggml/settings_text.hpp"

#include <nlohmann/json.hpp>

#include "base/core/strings.hpp"
#include "base/text/shell.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kNothingToSet = "Nothing that is known calls for a ggml setting.";

// Only a line break can end a shell's comment.
std::string comment(std::string_view text) { return concat("# ", printable(text), "\n"); }

std::string comments(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) {
    lines += comment(text);
  }
  return lines;
}

std::string shell_command(const std::string& name, const EngineVariable& setting) {
  return setting.unset ? concat("unset ", name) : concat("export ", name, "=", shell_quoted(setting.value));
}

// On a broken device, or with a setting left out, that would read as "all is well".
bool should_say_nothing_to_set(const EngineEnv& env) {
  return env.settings.empty() && env.alerts.empty() && !env.is_incomplete;
}

}  // namespace

std::string ggml_env_script(const EngineEnv& env) {
  std::string script = comments(env.alerts);
  if (should_say_nothing_to_set(env)) {
    script += comment(kNothingToSet);
  }
  for (const auto& [name, setting] : env.settings) {
    script += concat(comments(setting.reasons), shell_command(name, setting), "\n");
  }
  return script + comments(env.notes);
}

std::vector<std::string> ggml_env_messages(const EngineEnv& env) {
  std::vector<std::string> messages = env.alerts;
  if (should_say_nothing_to_set(env)) {
    messages.emplace_back(kNothingToSet);
  }
  for (const auto& [name, setting] : env.settings) {
    messages.push_back(concat(shell_command(name, setting), ": ", setting.reasons.front()));
  }
  messages.insert(messages.end(), env.notes.begin(), env.notes.end());
  return messages;
}

Json ggml_env_json(const EngineEnv& env) {
  Json settings = Json::array();
  Json unset = Json::array();
  for (const auto& [name, setting] : env.settings) {
    if (setting.unset) {
      unset.push_back({{"name", name}, {"reasons", setting.reasons}});
    } else {
      settings.push_back({{"name", name}, {"value", setting.value}, {"reasons", setting.reasons}});
    }
  }
  return {{"alerts", env.alerts}, {"settings", settings}, {"unset", unset}, {"notes", env.notes}};
}

}  // namespace vkvet
