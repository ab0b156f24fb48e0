#pragma once

// Policy as the GGML_VK_* variables of llama.cpp, whisper.cpp and stable-diffusion.cpp.

#include "engines/settings.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// A cure or a tuning.
struct FoundSettings {
  Settings settings;
  std::string reason;
};

// One of the devices that ggml may use.
struct GgmlDevice {
  const Policy* policy = nullptr;
  std::vector<FoundSettings> found;   // Where two disagree the earlier wins, and the policy over both.
  std::vector<std::string> warnings;  // To pass on if the device counts.
};

struct GgmlSetting {
  std::string value;
  std::vector<std::string> reasons;
  bool unset = false;  // The variable must not be set at all, and `value` is empty.
};

struct GgmlEnv {
  std::vector<std::string> alerts;              // That a device is broken. To be shown before anything else.
  std::map<std::string, GgmlSetting> settings;  // By variable. ggml takes a flag as on if it is set at all.
  std::vector<std::string> notes;               // What the settings cannot do, and what was not tested.
  bool is_incomplete = false;                   // A setting was left out for another device's sake.
};

// The variables hold for a whole process, so one is given only if it costs none of the other devices anything. Software
// devices count only if there is no other, since ggml leaves them out by itself.
GgmlEnv ggml_env(std::span<const GgmlDevice> devices);

// The same with only the cures that the policies hold.
GgmlEnv ggml_env(std::span<const Policy> policies);

// Those that `doctor --ggml` found on the policy's driver build, one for each switch. A run may come from somebody
// else, so a switch that this vkvet does not know is left out.
std::vector<FoundSettings> ggml_cures(const Policy& policy);

// Replaces each switch that only turns a feature off by hiding that feature, which the layer can do on one device.
Settings with_switches_as_hiding(Settings settings);

}  // namespace vkvet
