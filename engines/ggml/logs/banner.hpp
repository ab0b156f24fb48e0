#pragma once

#include <string_view>

#include "engines/logs/log.hpp"

namespace vkvet {

// The device of a line such as "ggml_vulkan: 0 = NAME (DRIVER) | uma: 0 | fp16: 1". `description` is what comes before
// the first bar and `fields` the rest. Either may be cut short, and the oldest banners name no driver.
LoggedDevice read_ggml_banner(std::string_view description, std::string_view fields);

}  // namespace vkvet
