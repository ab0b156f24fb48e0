#pragma once

// What the dashboard asks about the whole history.

#include <vector>

#include "db/runs/builds.hpp"

namespace vkvet {

// {"lines", "builds", "runs", "reported", "broken", "slower", "fixed", "faster"}. The last four count results that
// changed with the newest driver of their lineage; "reported" counts the driver builds that were never probed.
Json fleet_totals(Connection& db);

// Changes whenever the evidence of a build in the lineage does, or of one that it inherits from.
std::int64_t lineage_generation(Connection& db, std::string_view lineage);

// For each GPU and driver, probed or only reported, the device with the newest version.
std::vector<Device> newest_devices(Connection& db);

// The devices with this one's GPU and driver, newest first.
std::vector<StoredDevice> versions_of(Connection& db, const StoredDevice& device, std::int64_t limit);

// What a name stands for in a comparison: all that was measured on a build, what a reported device advertises, or a
// run.
struct ComparedSide {
  Run run;
  bool is_one_run = false;
};

// `name` is a device's key, or a run's id or its prefix. Throws NotFound.
ComparedSide compared_side(Connection& db, const std::string& name);

}  // namespace vkvet
