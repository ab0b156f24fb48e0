#pragma once

#include "base/json/json.hpp"
#include "engines/ggml/settings.hpp"

namespace vkvet {

// `export` lines with their reasons as comments. Safe to `eval` whatever a driver, a rule or a run says.
std::string ggml_env_script(const EngineEnv& env);

// What the user must see although `eval` swallows the comments: the alerts, what is set, and the notes, a line each.
std::vector<std::string> ggml_env_messages(const EngineEnv& env);

// {"alerts": [], "settings": [{"name", "value", "reasons": []}], "unset": [{"name", "reasons": []}], "notes": []}
Json ggml_env_json(const EngineEnv& env);

}  // namespace vkvet
