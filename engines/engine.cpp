#include "engines/engine.hpp"

#include <algorithm>
#include <array>

#include "engines/ggml/engine.hpp"

namespace vkvet {

std::span<const Engine* const> all_engines() {
  static const std::array kEngines{&ggml_engine()};
  return kEngines;
}

const Engine* find_engine(std::string_view name) {
  for (const Engine* engine : all_engines()) {
    if (engine->name() == name) {
      return engine;
    }
  }
  return nullptr;
}

const layer::KnownEngine* recognise_engine(const std::set<std::string>& clients) {
  for (const std::string& client : clients) {
    if (const layer::KnownEngine* known = layer::engine_that_gives(client)) {
      return known;
    }
  }
  return nullptr;
}

const Engine* engine_of(const std::set<std::string>& clients) {
  const layer::KnownEngine* known = recognise_engine(clients);
  return known != nullptr ? find_engine(known->name) : nullptr;
}

std::vector<FoundSettings> cures_in(const Policy& policy, const Engine& engine) {
  const std::span<const Switch> switches = engine.switches();
  std::vector<FoundSettings> cures;
  for (const EngineCure& cure : policy.cures) {
    const auto known = std::ranges::find(switches, cure.setting, &Switch::assignment);
    if (cure.engine == engine.name() && known != switches.end() && known->may_cure()) {
      const Environment env{{std::string(known->variable), std::string(known->value)}};
      cures.push_back({.settings = {.env = env}, .reason = cure.reason});
    }
  }
  return cures;
}

Settings with_switches_as_hiding(Settings settings) {
  for (const Engine* engine : all_engines()) {
    for (const auto& [feature, variable] : engine->feature_flags()) {
      if (const auto flag = settings.env.find(std::string(variable)); flag != settings.env.end() && flag->second) {
        settings.env.erase(flag);
        settings.hide.emplace(feature);
      }
    }
  }
  return settings;
}

}  // namespace vkvet
