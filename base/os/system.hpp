#pragma once

// The machine's names and state. What the lookup library needs of it is in host/.

#include <string>

#include "base/os/interrupt.hpp"

namespace vkvet {

// Each is empty if the system does not tell.
std::string host_name();
std::string user_name();
std::string processor_name();

// Changes whenever the machine is restarted.
std::string boot_id();

// How many threads wanted each core, over the last minute.
double load_per_core();

// How long the machine has slept since it was started. Clock stands still meanwhile.
Seconds time_suspended();

}  // namespace vkvet
