#pragma once

#include "workflows/exec/settings_store.hpp"
#include "workflows/program/runner.hpp"

namespace vkvet {

// One for each device that the program used, as yet without settings or a reason.
std::vector<SavedSettings> settings_to_save(Purpose purpose, const ProgramRequest& request, const LayerReport& report);

// What saving these would replace.
std::optional<SavedSettings> saved_before(const SavedSettings& next);

}  // namespace vkvet
