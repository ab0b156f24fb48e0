#pragma once

// What a device's subgroup sizes say about its registers, which Vulkan does not advertise. The shares that callers use
// come from the spills that ANV and RADV report: see docs/kernels.md.

#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {

// Where subgroups may have 8 or 16 lanes as well as more, as on Intel's GPUs, a subgroup has 128 registers as wide as
// the narrowest, whatever its own size. Returns their bytes, and nothing for any other device.
std::optional<std::uint32_t> small_register_file(const Capabilities& capabilities);

// Whether subgroups may have 32 lanes or 64, as on AMD's GPUs. There an f16 sum may take a whole register, and a wide
// subgroup's lanes have no room for more matrices than a narrow one's.
bool has_two_wave_sizes(const Capabilities& capabilities);

// The subgroup sizes at which a tile of cooperative matrices can fit. Four times the narrowest size leaves a lane of a
// small register file 32 values, which the smallest tile overflows. If the usual size is left out, the widest of the
// others takes its place.
std::vector<SubgroupChoice> subgroups_for_tiles(const Capabilities& capabilities);

// For a variant that has one subgroup size: the usual one, or on a small register file the narrowest, whose lanes have
// the most room.
SubgroupChoice roomiest_subgroup(const Capabilities& capabilities);

// On a small register file, drops the tunings in which a subgroup holds more than this share of it. The lightest stay.
void drop_spilling_tunings(std::vector<Tuning>& tunings, const Capabilities& capabilities, double share,
                           const std::function<std::uint64_t(const Tuning&)>& held_bytes);

}  // namespace vkvet
