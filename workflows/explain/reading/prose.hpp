#pragma once

// What people write about their machine in a bug report.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/logs/log.hpp"

namespace vkvet {

// The first few GPUs that the text names, each once and under a name like its driver's: "rx6600" is an
// "AMD Radeon RX 6600".
std::vector<Device> gpus_named_in(std::string_view text);

// The symptom that the author complains of, such as "gibberish". It counts only where no line of a log shows a fault.
std::optional<LoggedError> complaint_in(std::string_view text);

// One of kSystems, if the text points to it much more often than to any other.
std::optional<std::string> os_named_in(std::string_view text);

// The release of Linux, if the text names exactly one.
std::optional<std::string> kernel_named_in(std::string_view text);

}  // namespace vkvet
