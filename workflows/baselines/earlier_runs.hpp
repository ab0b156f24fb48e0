#pragma once

// The runs that a moving baseline is made from: those of the same GPU model and set-up, on any driver version. They
// come in their order of arrival, since a runner's clock may say anything.

#include "db/store/history.hpp"
#include "probe/gate/baseline.hpp"
#include "server/client/client.hpp"

namespace vkvet {

std::vector<Run> earlier_runs(History& history, const Device& device, const Setup& setup, RunKind kind);

// Only those of the suite. Throws ServerAway.
std::vector<Run> earlier_runs(Client& server, std::string_view suite, const Device& device, const Setup& setup,
                              RunKind kind);

// The text of kBaselineRunsNote.
std::string baseline_runs_note(const Baseline& baseline);

}  // namespace vkvet
