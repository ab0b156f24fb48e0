#pragma once

// What a user must hear before a program starts on a device. Each warning names the device, and the next step.

#include <optional>
#include <string>
#include <vector>

#include "quirks/layer/known_engines.hpp"
#include "quirks/layer/restrictions.hpp"

namespace vkvet::layer {

std::optional<std::string> broken_device_warning(const Policy& policy);

std::optional<std::string> unprobed_device_warning(const Policy& policy);

// Of the known failures that the restrictions do not keep a program from.
std::optional<std::string> unavoided_failure_warning(const Policy& policy, const Restrictions& restrictions);

// Of what is hidden, and that the engine cannot do without.
std::vector<std::string> engine_warnings(const KnownEngine& engine, const Device& device,
                                         const Restrictions& restrictions);

}  // namespace vkvet::layer
