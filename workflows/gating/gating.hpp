#pragma once

// One job of `ci`: choose the baselines, probe, judge, and upload.

#include "probe/gate/reports.hpp"
#include "workflows/baselines/choice.hpp"
#include "workflows/probing/probing.hpp"
#include "workflows/sharing/outbox.hpp"

namespace vkvet {

struct GateTask {
  ProbeTask probe;
  BaselineChoice baseline;
  ListFiles lists;
  GateRules rules;
  std::string write_lists;    // The prefix of the lists to write; empty for none.
  std::string expect_driver;  // Gate this driver's devices alone; empty for any GPU.
  std::string server;         // A URL; empty for none.
  bool uploads = true;
};

struct GateOutcome {
  GateReport report;
  std::optional<Delivery> upload;
};

// Fills `outcome` as it goes, so that there is something to show whatever is thrown.
void probe_and_judge(const GateTask& task, GateOutcome& outcome);

}  // namespace vkvet
