#include <algorithm>

#include "base/text/text.hpp"
#include "probe/stages/stages.hpp"

namespace vkvet {

void judge_planned(DeviceProbe& probe) {
  const std::vector<Result> planned = probe.results();
  std::vector<Result> to_compile;
  std::ranges::copy_if(planned, std::back_inserter(to_compile), [&](const Result& result) {
    return probe.entry().is_pending(result) && !probe.as_skipped(result);
  });
  probe.compile_ahead(to_compile);
  for (std::size_t index = 0; index < planned.size(); ++index) {
    if (probe.entry().is_pending(planned[index])) {
      probe.set_stage(formatted("[{}/{}]", index + 1, planned.size()));
      probe.judge(planned[index]);
    }
  }
}

}  // namespace vkvet
