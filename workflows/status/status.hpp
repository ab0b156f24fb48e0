#pragma once

// Where this machine stands, from what is stored. It lists the devices, and runs no kernel.

#include "base/json/json.hpp"
#include "probe/reports/summary.hpp"
#include "quirks/compare/failure_groups.hpp"
#include "workflows/exec/device_plan.hpp"

namespace vkvet {

// Two builds of a lineage, each as `diff` takes it: by its driver's version if that is enough, and otherwise by key.
struct DriverUpdate {
  std::string before;
  std::string now;
};

struct DeviceStatus {
  DevicePlan plan;
  bool is_probed = false;
  std::vector<FailureGroup> failures;
  std::optional<DriverUpdate> update;  // If the device was probed on an earlier driver.
  std::vector<SavedSettings> saved;    // The cures and tunings for its GPU model, whatever their program.
};

struct MachineStatus {
  std::vector<DeviceStatus> devices;
  std::string problem;                 // Why there is no device; empty if there is one.
  std::vector<SuggestedCommand> next;  // The most pressing first.
};

// Throws InputError for a bad choice of devices, and for a data folder that cannot be read.
MachineStatus machine_status(const DeviceChoice& choice);

std::string status_text(const MachineStatus& status);

// {"data_folder", "problem", "devices": [{"device", "setup", "health", "health_reason", "probed", "features":
// {VERDICT: []}, "causes", "previous_driver", "settings": [ID]}], "next": [{"command", "purpose"}]}
Json status_json(const MachineStatus& status);

}  // namespace vkvet
