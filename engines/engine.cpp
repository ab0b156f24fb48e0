#include "engines/engine.hpp"

#include <array>

#include "engines/ggml/engine.hpp"

namespace vkvet {
namespace {

auto all_engines() { return std::to_array<const Engine*>({&ggml_engine()}); }

}  // namespace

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

}  // namespace vkvet
