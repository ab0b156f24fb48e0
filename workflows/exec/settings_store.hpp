#pragma once

// The cures and tunings that were found on this machine, a file for each in the data folder's settings/. They hold
// command lines, so they are private to the user, and no run, policy file or backup includes them.

#include <filesystem>
#include <optional>

#include "engines/settings.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

enum class Purpose { kCure, kTuning };

std::string_view to_string(Purpose purpose);

struct SavedSettings {
  Purpose purpose = Purpose::kCure;
  std::vector<std::string> command;  // What they were found with.
  std::string engine;                // That program's engine; empty if it has no known one.
  Device device;
  Setup setup;  // That of the program's own process, before the settings change it.
  Settings settings;
  std::string reason;
  std::optional<double> speedup;
  bool results_checked = false;  // Whether the runs that found them checked the program's output.

  // save_settings() fills these in.
  std::string id;
  std::string program;  // A hash of its program_identity().
  Setup launch_setup;   // That of this process, which a wrapper in the command may change for the program.
  std::string saved;    // UTC, as in "2027-01-01T09:30:00Z".
  std::map<std::string, std::string> selection;  // As from gpu_selection().
};

// The id under which these are saved.
std::string id_for(const SavedSettings& saved);

// Replaces what was saved for the same purpose, program, GPU model and set-up. Empty settings only remove that.
// Returns the id.
std::string save_settings(const std::filesystem::path& data_folder, SavedSettings saved);

// The oldest first. Throws InputError for a file that is damaged or newer, and says how to drop it.
std::vector<SavedSettings> load_settings(const std::filesystem::path& data_folder);

// Returns whether there were any with that id. Their file may be damaged.
bool drop_settings(const std::filesystem::path& data_folder, const std::string& id);

std::filesystem::path settings_folder(const std::filesystem::path& data_folder);

// Only its owner may look into it.
void create_settings_folder(const std::filesystem::path& data_folder);

// A short hash of what tells some settings from all others.
std::string settings_id(std::string_view identity);

// The value of SavedSettings::program for a command.
std::string program_key(const std::vector<std::string>& command);

// The variables of this process that choose among GPUs, such as MESA_VK_DEVICE_SELECT.
std::map<std::string, std::string> gpu_selection();

}  // namespace vkvet
