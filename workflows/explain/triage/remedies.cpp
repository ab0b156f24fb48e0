#include "workflows/explain/triage/remedies.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "engines/logs/common_advice.hpp"
#include "workflows/explain/triage/paths.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostChanges = 3;

// The program's own, or else its engine's, or else the common one.
const Remedy* find_remedy(const Situation& situation, Symptom symptom) {
  const std::span<const Remedy> of_engine =
      situation.engine != nullptr ? situation.engine->remedies : std::span<const Remedy>();
  for (const std::span<const Remedy> remedies :
       {std::span(situation.program->remedies), of_engine, common_remedies()}) {
    if (const auto remedy = std::ranges::find(remedies, symptom, &Remedy::symptom); remedy != remedies.end()) {
      return &*remedy;
    }
  }
  return nullptr;
}

}  // namespace

bool is_about_resources(Symptom symptom) {
  return symptom == Symptom::kBufferTooLarge || symptom == Symptom::kOutOfMemory || symptom == Symptom::kDeviceLost;
}

std::string remedy_for(const Situation& situation, Symptom symptom) {
  const Remedy* remedy = find_remedy(situation, symptom);
  if (remedy == nullptr || remedy->changes.empty()) {
    return remedy != nullptr ? std::string(remedy->step) : "";
  }
  std::vector<std::string_view> changes;
  for (const Trial* trial : is_about_resources(symptom) ? paths_of(situation) : std::vector<const Trial*>()) {
    if (trial->takes_memory && is_shown_in_use(*trial, situation) && !was_tried(*trial, situation)) {
      changes.emplace_back(trial->change);
    }
  }
  for (const std::string_view change : remedy->changes) {
    if (changes.size() < kMostChanges && !situation.clues->has_word(std::string(change))) {
      changes.push_back(change);
    }
  }
  if (changes.empty()) {
    return concat(remedy->step, ".");
  }
  const std::string_view last = changes.back();
  changes.pop_back();
  return formatted("{}: try {}{}.", remedy->step, changes.empty() ? "" : join(changes) + " or ", last);
}

}  // namespace vkvet
