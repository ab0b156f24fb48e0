#include "probe/supervision/care.hpp"

#include <algorithm>
#include <fstream>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/evidence/fault.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr std::ptrdiff_t kMostResets = 5;
constexpr std::ptrdiff_t kMostResetsWithoutAPass = 2;

bool uses(const Result& result, const std::string& feature) { return std::ranges::count(result.features, feature) > 0; }

// The features that policy would blame or suspect for the loss. None if no other variant has passed its case.
std::vector<std::string> suspects_of(const Result& lost, std::span<const Result> so_far) {
  const auto passed_its_case = [&](const Result& other) {
    return other.case_id == lost.case_id && other.outcome == Outcome::kPass;
  };
  if (std::ranges::none_of(so_far, passed_its_case)) {
    return {};
  }
  // Only these bear on one loss, and this is asked before every job.
  Run excerpt;
  std::ranges::copy_if(so_far, std::back_inserter(excerpt.results),
                       [&](const Result& other) { return other.case_id == lost.case_id || !other.decides.empty(); });
  const Evidence evidence = summarize(excerpt);
  for (const std::vector<Fault>& faults : {find_faults(evidence), find_hangs(evidence)}) {
    if (const auto fault = std::ranges::find(faults, lost.id(), &Fault::id); fault != faults.end()) {
      return fault->blamed.empty() ? fault->suspected : fault->blamed;
    }
  }
  return {};
}

bool is_like(const Result& planned, const Result& lost, std::span<const Result> so_far) {
  const std::vector<std::string> features = suspects_of(lost, so_far);
  // A feature's own small kernel still runs: it is what decides among several suspects. Those of its parts do not,
  // since they are many and all use the feature.
  if (!features.empty() && find_feature(planned.decides) == nullptr) {
    return std::ranges::any_of(features, [&](const std::string& feature) { return uses(planned, feature); });
  }
  return planned.family == lost.family && planned.variant == lost.variant && planned.size.bytes >= lost.size.bytes;
}

double now_s() { return Seconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

// In seconds since 1970.
struct LastLosses {
  double older_s = 0;
  double newer_s = 0;
};

LastLosses last_losses(const std::filesystem::path& file) {
  LastLosses losses;
  std::ifstream(file) >> losses.older_s >> losses.newer_s;
  return losses;
}

}  // namespace

std::optional<std::string> risk_within_run(const Result& planned, std::span<const Result> so_far) {
  std::ptrdiff_t resets = 0;
  for (const Result& lost : so_far) {
    if (resets_gpu(outcome_on_device(lost)) && is_like(planned, lost, so_far)) {
      return formatted("it is like {}, which {}", lost.id(),
                       outcome_on_device(lost) == Outcome::kTimeout ? "hung" : "lost the device");
    }
    resets += resets_gpu(outcome_on_device(lost)) ? 1 : 0;
  }
  const bool any_passed = std::ranges::count(so_far, Outcome::kPass, &Result::outcome) > 0;
  if (resets >= (any_passed ? kMostResets : kMostResetsWithoutAPass)) {
    return formatted("the device was lost or hung {} times in this run", resets);
  }
  return std::nullopt;
}

void LossLimit::note_loss() const {
  write_file(file_, formatted("{:.3f} {:.3f}\n", last_losses(file_).newer_s, now_s()));
}

Seconds LossLimit::wait_needed() const {
  const Seconds age(now_s() - last_losses(file_).older_s);
  // A loss in the future means that the clock was set back.
  return age >= Seconds(0) && age < kWindow ? kWindow - age : Seconds(0);
}

}  // namespace vkvet
