#pragma once

#include <functional>

#include "probe/supervision/journal.hpp"
#include "probe/supervision/worker.hpp"

namespace vkvet {

using ReasonToSkip = std::function<std::optional<std::string>(const Result& planned)>;

struct ProbeSettings {
  std::filesystem::path home;  // The data folder.
  Deadlines deadlines;
  bool risky = false;       // Run what is expected to reset the GPU, and repeat what did.
  ReasonToSkip reset_risk;  // What rules and earlier runs expect; not asked when `risky`.
  ReasonToSkip excluded;    // What the user does not want run.
};

// Brings the journal's entry for the device to its end: a verdict on each pending result, repeats of the failures,
// tuning and timing rounds. The caller holds the GPU's lock. Throws Interrupted, and DeviceUnavailable if the device
// cannot be opened to begin with.
void probe_device(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings);

}  // namespace vkvet
