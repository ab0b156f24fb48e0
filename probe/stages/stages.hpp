#pragma once

// The stages of a probe, in their order. Each finds what is left to do in the journal, so that a probe can be resumed.

#include "probe/supervision/device_probe.hpp"

namespace vkvet {

// Gets each planned result its verdict.
void judge_planned(DeviceProbe& probe);

// Tries earlier failures again as they failed, and those that come and go many times.
void retest_failures(DeviceProbe& probe);

// Looks for the smallest shape that fails like one that the full suite drew.
void shrink_failures(DeviceProbe& probe);

// Searches the tunings of the variants that might win.
void tune_variants(DeviceProbe& probe);

// Times the passes again, each round in a fresh process.
void time_rounds(DeviceProbe& probe);

// Runs what policy needs beside a failure to tell which feature is to blame, whichever cases were asked for.
void narrow_blame(DeviceProbe& probe);

// Brings the journal's entry for the device through all of these to its end. The caller holds the GPU's lock. Throws
// Interrupted, and DeviceUnavailable if the device cannot be opened to begin with.
void probe_device(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings);

}  // namespace vkvet
