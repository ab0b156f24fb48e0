#pragma once

// The stages of a probe, in their order. Each finds what is left to do in the journal, so that a probe can be resumed.

#include "probe/supervision/device_probe.hpp"

namespace vkvet {

// Gets each planned result its verdict, and gives the first answers once the quick cases have theirs.
void judge_planned(DeviceProbe& probe);

// Tries earlier failures again as they failed, and those that come and go many times.
void retest_failures(DeviceProbe& probe);

// Looks for the smallest shape that fails like one that the full suite drew.
void shrink_failures(DeviceProbe& probe);

// Searches the tunings of the results that --tune asks for, and of those that might otherwise be called slow.
void tune_variants(DeviceProbe& probe);

// Runs a search on a result that has passed, and keeps what it finds.
void tune_result(DeviceProbe& probe, Result result, const Job& job);

// The rounds that the next stage would run if it began now.
RoundsPlan plan_next_rounds(const DeviceProbe& probe);

// Times the passes again, each round in a fresh process.
void time_rounds(DeviceProbe& probe);

// Whether the probe has the next stage: it runs a whole suite beyond the quick one, for the policy's sake.
bool calibrates(const DeviceProbe& probe);

// Times the likeliest tunings of the variants that might win, at the sizes of real models.
void calibrate_picks(DeviceProbe& probe);

// Runs what policy needs beside a failure to tell which feature is to blame, whichever cases were asked for.
void narrow_blame(DeviceProbe& probe);

// Brings the journal's entry for the device through all of these to its end. The caller holds the GPU's lock. Throws
// Interrupted, and DeviceUnavailable if the device cannot be opened to begin with.
void probe_device(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings);

}  // namespace vkvet
