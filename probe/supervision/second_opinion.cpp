#include "probe/supervision/second_opinion.hpp"

#include <algorithm>
#include <chrono>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// A broken driver fails hundreds of results. Once the probe's share is spent, each still gets enough for a small case.
constexpr double kMostSeconds = 8;
constexpr double kLeastSeconds = 0.5;
constexpr double kSecondsInProbe = 30;

}  // namespace

void SecondOpinions::review(Result& result, std::uint32_t seed) {
  if (result.outcome != Outcome::kWrong || !result.mismatch) {
    return;
  }
  const auto [entry, is_new] = opinions_.try_emplace({result.id(), result.tuning});
  reference::SecondOpinion& opinion = entry->second;
  if (is_new) {
    const auto start = std::chrono::steady_clock::now();
    const double allowed = std::clamp(kSecondsInProbe - seconds_spent_, kLeastSeconds, kMostSeconds);
    opinion = reference::second_opinion(result, *capabilities_, seed, allowed);
    seconds_spent_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  if (opinion.finding != reference::Finding::kShaderFault) {
    const bool is_confirmed = opinion.finding == reference::Finding::kDriverFault;
    result.detail += is_confirmed ? "; " + opinion.detail : "; the reference could not repeat it";
    return;
  }
  result.outcome = Outcome::kSkipped;
  result.skip = SkipReason::kInternalError;
  result.detail = formatted("vkvet's own shader is at fault on this device, so the driver is not blamed ({}): {}",
                            result.detail, opinion.detail);
  result.failures = 0;
  result.mismatch.reset();
}

}  // namespace vkvet
