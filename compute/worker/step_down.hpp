#pragma once

// Vulkan does not advertise registers, so a kernel can only guess which tuning fits. The driver's compiler knows.

#include "compute/worker/job_context.hpp"

namespace vkvet {

// The job's variant, with a default tuning that suits this compiler: the first of its tunings that does not spill, or
// else the one that spills least. Nothing changes if the job names a tuning, or if the driver reports no spills.
Variant with_default_that_fits(const JobContext& context);

}  // namespace vkvet
