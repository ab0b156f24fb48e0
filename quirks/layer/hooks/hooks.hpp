#pragma once

// The hooks of VK_LAYER_VKVET_policy, and what they share.

#include <span>

#include "quirks/layer/chain.hpp"
#include "quirks/layer/known_engines.hpp"
#include "quirks/layer/report.hpp"
#include "quirks/layer/restrictions.hpp"

namespace vkvet::layer {

// The questions that a program can ask about a physical device.
std::vector<Hook> query_hooks();

// The functions of a device that show which features the program uses, and, for a report, that it was lost.
std::vector<Hook> watch_hooks();

struct DeviceState {
  Subject subject;
  std::string key;  // Its build_key().
  Restrictions restrictions;
  std::optional<std::string> broken_warning;
};

// `engine` is null for a program of no known engine.
void remember_instance(VkInstance instance, const KnownEngine* engine);
void forget_instance(VkInstance instance);

// Made once for each device of an instance, so that a probe that ends meanwhile cannot change the answers.
const DeviceState& state_of(VkPhysicalDevice physical);

// Tells the user what is changed on the device, unless `exec` has.
void announce(const DeviceState& state);

// Writes a line to standard error. Each text is said once, however many instances the program makes.
void say(std::string_view text);

bool is_reporting();

// Adds an event to the report, once, if one was asked for.
void report(ReportEvent event, std::string_view device_key, std::string_view value = {});

}  // namespace vkvet::layer
