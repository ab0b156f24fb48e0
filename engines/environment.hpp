#pragma once

// A policy, with the cures and tunings that were found, as the variables of one engine.

#include "engines/settings.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// A cure or a tuning.
struct FoundSettings {
  Settings settings;
  std::string reason;
};

// One of the devices that the engine may use.
struct EngineDevice {
  const Policy* policy = nullptr;
  std::vector<FoundSettings> found;   // Where two disagree the earlier wins, and the policy over both.
  std::vector<std::string> warnings;  // To pass on if the device counts.
};

struct EngineVariable {
  std::string value;
  std::vector<std::string> reasons;
  bool unset = false;  // The variable must not be set at all, and `value` is empty.
};

struct EngineEnv {
  std::vector<std::string> alerts;                 // That a device is broken. To be shown before anything else.
  std::map<std::string, EngineVariable> settings;  // By the variable's name.
  std::vector<std::string> notes;                  // What the settings cannot do, and what was not tested.
  bool is_incomplete = false;                      // A setting was left out for another device's sake.
};

// A variable of an engine's that turns one feature off, and does nothing else.
struct FeatureFlag {
  std::string_view feature;
  std::string_view variable;
};

}  // namespace vkvet
