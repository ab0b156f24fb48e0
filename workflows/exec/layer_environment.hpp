#pragma once

// The environment that puts any program under the policy layer.

#include <filesystem>

#include "engines/settings.hpp"
#include "quirks/layer/variables.hpp"

namespace vkvet {

struct LayerOptions {
  std::filesystem::path policy_file;  // Empty to apply no policy, and hide only what is asked for.
  std::filesystem::path report_file;  // For read_layer_report(); empty for no report.
  bool quiet = false;                 // The layer does not list what it hides.
  // The same for some devices only, by build_key().
  std::vector<std::string> announced;
  // What to hide only on some devices, or from some programs, besides what the settings hide on all.
  std::vector<layer::HideRequest> requests;
  const char* second_layer = nullptr;  // Another of vkvet's layers, to lie just below the policy layer.
};

// The changes to this process's environment that give a program the settings, under the layer. They work with any
// loader, and whatever layers this environment disables. Throws InputError if a name to hide is unknown, and
// std::runtime_error if the layer is not installed.
Environment layer_environment(const Settings& settings, const LayerOptions& options);

}  // namespace vkvet
