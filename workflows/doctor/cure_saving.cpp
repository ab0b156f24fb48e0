#include "workflows/doctor/cure_saving.hpp"

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "workflows/exec/reach.hpp"
#include "workflows/program/saving.hpp"

namespace vkvet {
namespace {

bool is_retest(const SavedSettings& now, const SavedSettings& earlier) {
  return now.command == earlier.command && (now.results_checked || !earlier.results_checked);
}

}  // namespace

std::vector<std::string> save_cure(const ProgramRequest& request, const Diagnosis& diagnosis) {
  std::vector<std::string> notes;
  for (SavedSettings& cure : settings_to_save(Purpose::kCure, request, diagnosis.vulkan)) {
    cure.settings = *diagnosis.passing;
    cure.reason = concat("without it, ", diagnosis.first_failure()->verdict.detail);
    if (const std::optional<SavedSettings> earlier = saved_before(cure); earlier && !is_retest(cure, *earlier)) {
      const Settings own = cure.settings;
      cure.settings.hide.insert(earlier->settings.hide.begin(), earlier->settings.hide.end());
      cure.settings.env.insert(earlier->settings.env.begin(), earlier->settings.env.end());
      cure.results_checked = cure.results_checked || earlier->results_checked;
      if (cure.settings != own) {
        // No one command line retests both faults, so only `settings --drop` takes this cure away.
        cure.command = {cure.command.front()};
        cure.reason = concat(cure.reason, "; and from an earlier diagnosis: ", earlier->reason);
        notes.push_back(formatted("The saved cure also keeps what an earlier diagnosis of this program found: {}.",
                                  describe(earlier->settings)));
      }
    }
    // Only after the comparison, since this check is no retest of what another found.
    cure.results_checked = cure.results_checked || diagnosis.own_check == OwnCheck::kFoundFault;
    save_settings(data_folder(), std::move(cure));
  }
  return notes;
}

std::vector<std::string> drop_needless_cures(const ProgramRequest& request, const LayerReport& report) {
  std::vector<std::string> notes;
  for (const SavedSettings& now : settings_to_save(Purpose::kCure, request, report)) {
    const std::optional<SavedSettings> earlier = saved_before(now);
    if (!earlier) {
      continue;
    }
    const std::string name = formatted("The saved {} ({})", label_of(*earlier), describe(earlier->settings));
    if (is_retest(now, *earlier)) {
      drop_settings(data_folder(), earlier->id);
      notes.push_back(name + " is needless now, and was dropped.");
    } else {
      notes.push_back(
          formatted("{} stays, since it was found with other arguments or with a check of the results. "
                    "`vkvet settings --drop {}` removes it.",
                    name, earlier->id));
    }
  }
  return notes;
}

}  // namespace vkvet
