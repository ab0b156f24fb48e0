#include "probe/stages/stages.hpp"

#include "base/core/strings.hpp"

namespace vkvet {

void probe_device(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings) {
  DeviceProbe probe(device, journal, entry, settings);
  probe.open();
  std::optional<std::string> why_cut_short;
  try {
    judge_planned(probe);
    if (!probe.entry().run.is_compile_only()) {
      retest_failures(probe);
      shrink_failures(probe);
      tune_variants(probe);
      time_rounds(probe);
      calibrate_picks(probe);
      narrow_blame(probe);
    }
  } catch (const DeviceUnavailable& error) {
    why_cut_short = concat("the device did not come back: ", error.what());
  }
  probe.finish(why_cut_short);
}

}  // namespace vkvet
