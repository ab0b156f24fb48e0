#pragma once

// A user's shader cases as the source of a repro.

#include "probe/cases/case_folders.hpp"
#include "workflows/repro/source.hpp"

namespace vkvet {

// Every variant and size that the request names and that this machine's device can run. Empty if it names no shader
// case. Throws InputError.
std::optional<ReproSource> source_of_cases(const ReproRequest& request);

// With its contents. It is marked if a rule or an earlier run expects it to reset the source's device.
void add_case_dispatch(const CaseDispatch& dispatch, ReproSource& source);

}  // namespace vkvet
