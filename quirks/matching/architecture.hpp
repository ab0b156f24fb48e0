#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "quirks/model/capabilities.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

// AMD: gcn, rdna1, rdna2, rdna3, rdna4. Intel: pre-xe, xe1, xe2, xe3. NVIDIA: pre-turing, turing, post-turing.
std::span<const std::string_view> architecture_names();

// The architectures that the device may have: one if the report tells, several if it narrows them down or says nothing,
// none for another vendor. Goes by the advertised properties, the device id, and as a last resort the name.
std::vector<std::string_view> possible_architectures(const Device& device, const Capabilities& capabilities);

// False if every architecture that the device may have is one without hardware for matrix products.
bool may_have_matrix_cores(const Device& device, const Capabilities& capabilities);

// The names in Capabilities::limits that it reads.
inline constexpr std::string_view kArchitectureLimits[]{"minSubgroupSize",
                                                        "maxSubgroupSize",
                                                        "wavefrontsPerSimd",
                                                        "shaderWarpsPerSM",
                                                        "integerDotProduct4x8BitPackedSignedAccelerated",
                                                        "integerDotProduct4x8BitPackedMixedSignednessAccelerated"};

}  // namespace vkvet
