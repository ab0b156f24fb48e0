#pragma once

// The way from a request to stored runs and a fresh policy, which `probe` and `ci` share.

#include "db/store/history.hpp"
#include "probe/supervision/device_probe.hpp"

namespace vkvet {

// What a caller adds to the probe of one device.
struct ProbeExtras {
  std::map<std::string, std::string> notes;
  std::vector<Retest> retests;
  decltype(ProbeSettings::reset_risk) reset_risk;  // Beside what the history knows. May be empty.
};

struct ProbeTask {
  DeviceChoice choice;
  ProbeRequest request;
  ProbeSettings settings;
  std::string tool_version;
  std::string output;           // A file that also gets the runs; empty for none.
  bool prepares_picks = false;  // Give first answers, and calibrate picks: a gate needs neither.
  bool retests_history = true;  // Also try the failures that stand in the policy.
  std::function<ProbeExtras(const LocalDevice&)> extras;  // May be empty.
};

struct Probed {
  std::vector<Run> runs;  // Stored, and in the policy. After a caught signal the last may be partial.
  bool complete = true;   // False if a device or a driver that was asked for could not be used to the end.
};

// Throws InputError under the policy layer: what it hides would be recorded as the driver's own.
void refuse_policy_layer();

// The devices of the task, once its cases are known to be well formed.
Machine find_devices_to_probe(const ProbeTask& task);

// First stores what earlier probes had measured when they died.
Probed probe_machine(History& history, const Machine& machine, const ProbeTask& task);

// Goes on with the last probe that did not end, by its own request. Throws InputError if there is none.
Probed resume_probe(History& history, const ProbeTask& task);

}  // namespace vkvet
