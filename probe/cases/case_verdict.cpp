#include "probe/cases/case_verdict.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using reference::Finding;

// Even the offset of an access may come from a buffer, as a token does.
std::string without_contents(const CaseJudgement& judgement) {
  const reference::Tally& values = judgement.values;
  if (judgement.finding == Finding::kShaderFault && !judgement.hazards.empty()) {
    const reference::Hazard& hazard = judgement.hazards.front();
    if (hazard.kind == reference::HazardKind::kInvalidUse) {
      return describe(hazard);
    }
    return formatted("{}: {}{}", to_string(hazard.kind), hazard.instruction,
                     hazard.variable.empty() ? "" : formatted(", on `{}`", hazard.variable));
  }
  if (judgement.finding == Finding::kDriverFault || judgement.is_wrong_unblamed) {
    return formatted("{} of {} values are wrong, the first at byte {} of buffer {}{}", values.wrong, values.total(),
                     judgement.difference->offset, judgement.difference->buffer,
                     judgement.is_wrong_unblamed ? kTooLargeToBlame : "");
  }
  if (judgement.finding == Finding::kUndecided && values.total() > 0) {
    return formatted("{} of {} values cannot be judged", values.undecided, values.total());
  }
  return judgement.detail.starts_with("invalid SPIR-V") ? "invalid SPIR-V" : judgement.detail;
}

}  // namespace

CaseVerdict verdict_of(const CaseJudgement& judgement) {
  const std::string detail = without_contents(judgement);
  return {judgement.finding, detail, detail != judgement.detail ? judgement.detail : "", judgement.is_wrong_unblamed};
}

CaseVerdict blame_for_failure(const CaseJudgement& search) {
  CaseVerdict verdict = verdict_of(search);
  if (search.finding == Finding::kAgrees) {
    verdict.finding = search.is_whole ? Finding::kDriverFault : Finding::kUndecided;
    verdict.detail += search.is_whole ? "" : ", but there was no time for the rest";
  }
  return verdict;
}

void apply_verdict(const CaseVerdict& verdict, Result& result) {
  if (verdict.is_wrong_unblamed) {
    result.outcome = Outcome::kWrong;
  }
  const bool failed_on_device = is_failure(result.outcome);
  result.detail = concat(result.detail, result.detail.empty() ? "" : "; ", verdict.detail);
  if (verdict.finding == Finding::kAgrees) {
    return;
  }
  result.samples_us.clear();
  if (verdict.finding == Finding::kDriverFault) {
    result.outcome = failed_on_device ? result.outcome : Outcome::kWrong;
    result.failures = 1;
    return;
  }
  result.unblamed = failed_on_device ? std::optional(result.outcome) : std::nullopt;
  result.outcome = Outcome::kSkipped;
  result.skip = verdict.finding == Finding::kShaderFault ? SkipReason::kShaderFault : SkipReason::kUndecided;
  result.failures = 0;
}

}  // namespace vkvet
