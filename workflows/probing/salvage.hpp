#pragma once

// A probe that is cut off loses nothing that it had measured.

#include "db/store/history.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// In Run::notes: the id of the part of this run that was stored for its first answers, and that it replaces.
inline constexpr const char* kContinuesNote = "continues";

// Stores what the journals of dead probes hold, and removes them.
void salvage_dead_probes(History& history);

// Stores a run, in place of the partial one that an interrupt may have stored before it was resumed. Returns it as
// stored: one that began while the clock was far ahead has a new date and id.
Run store_continued_run(History& history, const Run& measured, const std::optional<Run>& partial);

}  // namespace vkvet
