#pragma once

#include <cstdint>
#include <string>

namespace vkvet::reference {

// GLSL for a Sample of 64 lanes, free of undefined behaviour: random arithmetic inside random branches, loops, switches
// and calls, with arrays, shared memory and subgroup operations.
std::string random_shader(std::uint32_t seed);

}  // namespace vkvet::reference
