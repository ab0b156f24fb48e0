#include "workflows/baselines/choice.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

// The user's own choice may be of another set-up, unless it offers this one.
std::vector<Run> pinned_runs(const BaselineChoice& choice, const Device& device, RunKind kind) {
  std::vector<Run> runs = choice.pinned;
  std::erase_if(runs,
                [&](const Run& run) { return model_key(run.device) != model_key(device) || run.results.empty(); });
  const auto has_our_setup = [setup = current_setup(device)](const Run& run) { return run.setup == setup; };
  if (std::ranges::any_of(runs, has_our_setup)) {
    std::erase_if(runs, std::not_fn(has_our_setup));
  }
  std::erase_if(runs, [&](const Run& run) { return RunKind::of(run).compile_only != kind.compile_only; });
  if (runs.empty()) {
    throw InputError(formatted("the baseline {} has no {}run on {}", printable(choice.name),
                               kind.compile_only ? "compile-only " : "", printable(device.name)));
  }
  return runs;
}

Baseline local_baseline(History& history, const Device& device, RunKind kind) {
  return moving_baseline(earlier_runs(history, device, current_setup(device), kind), kind);
}

Baseline server_baseline(Client& server, History& history, std::string_view suite, const Device& device,
                         RunKind kind) try {
  Baseline baseline = moving_baseline(earlier_runs(server, suite, device, current_setup(device), kind), kind);
  baseline.source += ", from the server";
  return baseline;
} catch (const ServerAway& away) {
  Baseline baseline = local_baseline(history, device, kind);
  baseline.source += formatted(", from this runner since the server is away ({})", away.what());
  return baseline;
}

}  // namespace

Baseline choose_baseline(const BaselineChoice& choice, const LocalDevice& local, const ProbeRequest& request,
                         History& history, Client* server) {
  const RunKind kind{.beyond_limits = request.beyond_limits, .compile_only = request.compile_only || local.device.stub};
  if (choice.kind == BaselineChoice::Kind::kServer) {
    return server_baseline(*server, history, request.suite, local.device, kind);
  }
  Baseline earlier = choice.follows_history ? local_baseline(history, local.device, kind) : Baseline();
  if (choice.kind == BaselineChoice::Kind::kPrevious) {
    return earlier;
  }
  Baseline baseline;
  if (choice.kind == BaselineChoice::Kind::kPinned) {
    baseline = pinned_baseline(pinned_runs(choice, local.device, kind), kind);
  }
  baseline.unfixed = std::move(earlier.unfixed);
  baseline.run_ids = std::move(earlier.run_ids);
  return baseline;
}

}  // namespace vkvet
