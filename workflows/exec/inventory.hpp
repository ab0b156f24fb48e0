#pragma once

// Every cure and tuning that this machine has, for the user to look over.

#include "base/json/json.hpp"
#include "probe/discovery/machine.hpp"
#include "workflows/exec/reach.hpp"

namespace vkvet {

struct ListedSettings {
  SavedSettings saved;
  std::optional<Validity> validity;  // Empty if its GPU is not among the devices.
};

// The saved ones, and those from the tests of engines on these devices.
std::vector<ListedSettings> list_settings(std::span<const LocalDevice> devices);

// Throws InputError if there is none with that id.
void drop_listed_settings(const std::string& id);

// "in force", or why not and what to do.
std::string_view describe(Validity validity);

// A paragraph for each.
std::string settings_text(std::span<const ListedSettings> listed);

// An array of {"id", "purpose", "validity", "engine", "for_whole_engine", "command", "device", "setup", "hide", "env",
// "reason", "speedup", "saved"}.
Json settings_list_json(std::span<const ListedSettings> listed);

// This machine's devices, or none if it has none.
std::vector<LocalDevice> devices_if_any();

}  // namespace vkvet
