#pragma once

#include "compute/worker/job_context.hpp"

namespace vkvet {

// Long enough to rank tunings, which are timed again if they win.
inline constexpr double kSearchTimingSeconds = 0.004;

// Times the variant's other tunings, in its order, until the job's time for tuning is up. Returns the fastest, which is
// not checked yet, or the result's own if none beats its time.
Tuning search_tunings(const JobContext& context, double seconds_to_beat);

}  // namespace vkvet
