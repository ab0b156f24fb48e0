#pragma once

// The options that `probe` and `ci` share.

#include "cli/verb.hpp"
#include "workflows/probing/probing.hpp"

namespace vkvet {

struct ProbeOptions {
  ProbeTask task;
  bool json = false;
};

void add_probe_options(CLI::App& command, ProbeOptions& options);

}  // namespace vkvet
