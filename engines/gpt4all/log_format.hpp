#pragma once

#include "engines/logs/log_format.hpp"

namespace vkvet {

// Reports about GPT4All, whose log names no device.
const LogFormat& gpt4all_log_format();

}  // namespace vkvet
