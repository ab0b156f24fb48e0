#pragma once

// Which saved settings hold for which program, on which device.

#include <span>

#include "workflows/exec/settings_store.hpp"

namespace vkvet {

enum class Validity {
  kCurrent,      // Found on this driver build.
  kNeedsRetest,  // A cure from another build. It still holds.
  kLapsed        // A tuning from another build. It is not applied.
};

Validity validity_on(const SavedSettings& saved, const Device& device);

// Whether the settings hold for every program of their engine. They do if all such programs run the same shaders, and
// the settings cannot touch any other program.
bool is_for_whole_engine(const SavedSettings& saved);

// A program that is about to start, or all that use an engine.
struct Recipient {
  std::string program;  // As from program_key(); empty for no program in particular.
  std::string engine;   // If set, all that was found with any program of this engine is wanted.

  bool is_program_of(const SavedSettings& saved) const { return !program.empty() && saved.program == program; }
};

// The cures that hold for the recipient on the device, as this process's environment sets it up, and then at most one
// tuning: the program's own before its engine's, and the newest. That tuning may have lapsed.
std::vector<SavedSettings> settings_that_reach(std::span<const SavedSettings> all, const Recipient& recipient,
                                               const Device& device);

// What the user should hear of settings that were found on another driver build; empty for current ones.
std::optional<std::string> validity_warning(const SavedSettings& saved, const Device& device);

// "cure 3fa29c01d7".
std::string label_of(const SavedSettings& saved);

}  // namespace vkvet
