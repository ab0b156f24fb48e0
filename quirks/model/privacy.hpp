#pragma once

// What a run must not hold, since runs are attached to bug reports, uploaded and served to anyone.
// Each function here gives the same answer on every machine, and changes nothing when applied a second time. So a run
// that was stored in its scrubbed form is recognised when the original arrives again.

#include "quirks/model/run.hpp"

namespace vkvet {

// The text with each absolute path cut to its last name: "/home/ada/mesa/nir.c:12" becomes ".../nir.c:12".
std::string without_folders(std::string_view text);

// Takes the paths out of what the driver or the engine said.
void scrub(Result& result);

// The same for every result and the notes, and reduces the set-up to documented_setup(). The id stays.
void scrub(Run& run);

}  // namespace vkvet
