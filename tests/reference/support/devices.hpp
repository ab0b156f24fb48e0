#pragma once

#include <array>
#include <string>
#include <string_view>

#include "quirks/model/capabilities.hpp"

namespace vkvet::reference {

// The files in tests/reference/devices. vkvet recorded the H100 on the GPU, and the others from Mesa 26.1.6's real
// drivers over its no-op shims.
inline constexpr std::array<std::string_view, 8> kRecordedDevices{"rx6800", "rx7900",    "rx9070",    "a770",
                                                                  "b580",   "nvk-ga102", "adreno750", "h100"};

std::string recorded_device_file(std::string_view name);
Capabilities recorded_device(std::string_view name);

// The number in an environment variable, with which a test can be made to try more than it does in CI.
int number_from_environment(const char* name, int otherwise);

}  // namespace vkvet::reference
