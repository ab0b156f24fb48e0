#pragma once

// What `probe` and `ci` share: their options, and the way from a request to stored runs.

#include "cli/verb.hpp"
#include "db/store/history.hpp"
#include "probe/supervision/prober.hpp"

namespace vkvet {

struct ProbeOptions {
  DeviceChoice choice;
  ProbeRequest request;
  ProbeSettings settings;
  std::string output;
  bool json = false;
};

void add_probe_options(CLI::App& command, ProbeOptions& options);

// Throws InputError under the policy layer: what it hides would be recorded as the driver's own.
void refuse_policy_layer();

// The devices of the options, once their cases are known to be well formed.
Machine find_devices_to_probe(const ProbeOptions& options);

struct Probed {
  std::vector<Run> runs;  // Stored, and in the policy. After a caught signal the last may be partial.
  bool complete = true;   // False if a device or a driver that was asked for could not be used to the end.
};

// Both write --output. The first also stores what earlier probes had measured when they died.
Probed probe_machine(History& history, const Machine& machine, const ProbeOptions& options);
Probed resume_probe(History& history, const ProbeOptions& options);

}  // namespace vkvet
