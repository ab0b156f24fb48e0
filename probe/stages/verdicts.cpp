#include <algorithm>

#include "base/text/text.hpp"
#include "probe/stages/stages.hpp"

namespace vkvet {
namespace {

// Judges those from `first` up to `end` that are pending.
void judge_some(DeviceProbe& probe, std::span<const Result> planned, std::size_t first, std::size_t end) {
  std::vector<Result> to_compile;
  std::ranges::copy_if(planned.subspan(first, end - first), std::back_inserter(to_compile),
                       [&](const Result& result) { return probe.entry().is_pending(result); });
  probe.compile_ahead(std::move(to_compile));
  for (std::size_t index = first; index < end; ++index) {
    if (probe.entry().is_pending(planned[index])) {
      probe.set_stage(formatted("[{}/{}]", index + 1, planned.size()));
      probe.judge(planned[index]);
    }
  }
}

// How many results come before the first answers. Zero if the probe gives none.
std::size_t results_before_first_answers(const DeviceProbe& probe) {
  const ProbeRequest& request = probe.request();
  if (!probe.settings().publish_early || probe.entry().run.is_compile_only() || request.suite_kind() == Suite::kQuick ||
      !request.cases.empty()) {
    return 0;
  }
  const std::vector<std::string> quick = suite_cases(Suite::kQuick, request.seed);
  const auto is_quick = [&](const Result& result) { return std::ranges::count(quick, result.case_id) > 0; };
  return static_cast<std::size_t>(std::ranges::find_if_not(probe.results(), is_quick) - probe.results().begin());
}

}  // namespace

void judge_planned(DeviceProbe& probe) {
  const std::vector<Result> planned = probe.results();
  const std::size_t early = results_before_first_answers(probe);
  const auto is_pending = [&](const Result& result) { return probe.entry().is_pending(result); };
  if (std::ranges::any_of(std::span(planned).first(early), is_pending)) {
    judge_some(probe, planned, 0, early);
    const std::string answers = probe.settings().publish_early();
    for (const std::string_view line : split(answers, '\n')) {
      probe.say(line);
    }
  }
  judge_some(probe, planned, early, planned.size());
}

}  // namespace vkvet
