#pragma once

// The state of the host is never a driver's fault: its limits, its memory, a pause.

#include "base/os/host_limits.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// Whether a worker that lacks memory, threads or files can end with this outcome on a healthy driver. A software driver
// can then do anything. A GPU computes without them, and its reset must be on record, so that it is not repeated.
bool shortage_can_explain(Outcome outcome, bool compiling, bool software_device);

// Whether a pause of the worker can have changed the result: its times, or a verdict that was drawn from clocks.
bool pause_can_spoil(const Result& result);

// Takes the result's verdict away, and says why.
void blame_host(const HostCause& cause, Result& result);

}  // namespace vkvet
