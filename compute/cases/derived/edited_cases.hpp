#pragma once

// Cases with other inputs, made to show a fault more plainly. Each is a dispatch in its own right, on which the
// reference has found nothing undefined. Whether the driver still gets it wrong is for the caller to try.

#include "base/os/interrupt.hpp"
#include "compute/cases/shader_case.hpp"

namespace vkvet {

// Ever less bold cuts. The grid ends at the workgroup, the buffers end at the last byte in use, and what is not read is
// zeroed. There are none if the reference cannot run that grid in time.
std::vector<ShaderCase> cut_down_cases(const ShaderCase& whole, const reference::WorkgroupId& workgroup,
                                       const Capabilities& capabilities, Seconds time);

// The same dispatch with narrow bounds in that workgroup: most of its largest input is zeroed, so that sums are short,
// and its outputs start as NaNs.
std::optional<ShaderCase> sharpened_case(const ShaderCase& whole, const reference::WorkgroupId& workgroup,
                                         const Capabilities& capabilities, Seconds time);

}  // namespace vkvet
