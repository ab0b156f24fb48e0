#pragma once

#include "probe/planning/plan.hpp"
#include "workflows/baselines/earlier_runs.hpp"

namespace vkvet {

// What `ci --baseline` asks for.
struct BaselineChoice {
  enum class Kind { kNone, kPrevious, kServer, kPinned };

  Kind kind = Kind::kPrevious;
  std::string name;  // These two are of kPinned: what the user called it, and its runs on any device.
  std::vector<Run> pinned;
  // Whether the earlier runs count at all. In a bisection they are of unrelated commits.
  bool follows_history = true;

  bool moves() const { return kind == Kind::kPrevious || kind == Kind::kServer; }
};

// Whatever is expected, the failures that are still unfixed are those of the earlier runs. `server` is needed for
// kServer. Throws InputError if the pinned runs have none on this GPU model.
Baseline choose_baseline(const BaselineChoice& choice, const LocalDevice& local, const ProbeRequest& request,
                         History& history, Client* server);

}  // namespace vkvet
