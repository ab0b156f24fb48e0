#pragma once

// What a device's subgroup sizes say about its registers, which Vulkan does not advertise. The shares that callers use
// come from the spills that ANV and RADV report: see docs/kernels.md.

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// Where subgroups may have 8 or 16 lanes as well as more, as on Intel's GPUs, a subgroup has 128 registers as wide as
// the narrowest, whatever its own size. Returns their bytes, and nothing for any other device.
std::optional<std::uint32_t> small_register_file(const Capabilities& capabilities);

// Whether subgroups may have 32 lanes or 64, as on AMD's GPUs. There an f16 sum may take a whole register, and a wide
// subgroup's lanes have no room for more matrices than a narrow one's.
bool has_two_wave_sizes(const Capabilities& capabilities);

// On a small register file, drops the tunings in which a subgroup holds more than this share of it. The lightest stay.
void drop_spilling_tunings(std::vector<Tuning>& tunings, const Capabilities& capabilities, double share,
                           const std::function<std::uint64_t(const Tuning&)>& held_bytes);

}  // namespace vkvet
