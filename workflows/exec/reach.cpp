#include "workflows/exec/reach.hpp"

#include <algorithm>
#include <ranges>

#include "base/text/text.hpp"
#include "quirks/layer/known_engines.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

bool is_meant_for(const SavedSettings& saved, const Recipient& recipient) {
  if (!recipient.engine.empty()) {
    return saved.engine == recipient.engine;
  }
  return recipient.is_program_of(saved) || is_for_whole_engine(saved);
}

// A cure holds in any set-up that adds variables, as the failure does; a tuning only in its own. The variables that
// the settings, or the `cures` under them, change themselves may have any value beforehand.
bool fits_setup(const SavedSettings& saved, const Recipient& recipient, const Device& device,
                std::span<const SavedSettings> cures) {
  Setup then = recipient.is_program_of(saved) ? saved.launch_setup : saved.setup;
  Setup now = current_setup(device);
  const auto leave_out_variables_of = [&](const SavedSettings& applied) {
    for (const std::string& name : std::views::keys(applied.settings.env)) {
      then.erase(name);
      now.erase(name);
    }
  };
  leave_out_variables_of(saved);
  std::ranges::for_each(cures, leave_out_variables_of);
  return saved.purpose == Purpose::kCure ? std::ranges::includes(now, then) : now == then;
}

}  // namespace

Validity validity_on(const SavedSettings& saved, const Device& device) {
  if (build_key(saved.device, {}) == build_key(device, {})) {
    return Validity::kCurrent;
  }
  return saved.purpose == Purpose::kCure ? Validity::kNeedsRetest : Validity::kLapsed;
}

bool is_for_whole_engine(const SavedSettings& saved) {
  const layer::KnownEngine* engine = layer::find_known_engine(saved.engine);
  if (engine == nullptr || engine->variable_prefix.empty()) {
    return false;
  }
  // Unsetting a variable would take another program's workaround away.
  return std::ranges::all_of(saved.settings.env, [&](const auto& variable) {
    const auto& [name, value] = variable;
    return value.has_value() && name.starts_with(engine->variable_prefix);
  });
}

std::vector<SavedSettings> settings_that_reach(std::span<const SavedSettings> all, const Recipient& recipient,
                                               const Device& device) {
  const auto reaches = [&](const SavedSettings& saved, std::span<const SavedSettings> cures) {
    return model_key(saved.device) == model_key(device) && is_meant_for(saved, recipient) &&
           fits_setup(saved, recipient, device, cures);
  };
  std::vector<SavedSettings> reaching;
  std::ranges::copy_if(all, std::back_inserter(reaching), [&](const SavedSettings& saved) {
    return saved.purpose == Purpose::kCure && reaches(saved, {});
  });

  std::vector<SavedSettings> tunings;
  std::ranges::copy_if(all, std::back_inserter(tunings), [&](const SavedSettings& saved) {
    return saved.purpose == Purpose::kTuning && reaches(saved, reaching);
  });
  const auto preference = [&](const SavedSettings& tuning) {
    return std::tuple(validity_on(tuning, device) == Validity::kCurrent, recipient.is_program_of(tuning), tuning.saved);
  };
  if (!tunings.empty()) {
    reaching.push_back(*std::ranges::max_element(tunings, {}, preference));
  }
  return reaching;
}

std::optional<std::string> validity_warning(const SavedSettings& saved, const Device& device) {
  const std::string origin =
      formatted("{} was found on another driver build, {}", label_of(saved), describe(saved.device));
  switch (validity_on(saved, device)) {
    case Validity::kNeedsRetest:
      return concat(origin, ". It still holds, but may be needless now: retest it with `vkvet doctor`.");
    case Validity::kLapsed:
      return concat(origin, ", and has lapsed: run `vkvet tune` again.");
    case Validity::kCurrent:
      break;
  }
  return std::nullopt;
}

std::string label_of(const SavedSettings& saved) { return concat(to_string(saved.purpose), " ", saved.id); }

}  // namespace vkvet
