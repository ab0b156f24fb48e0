#include "compute/kernels/common/case.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

template <class Named>
std::string names_of(const std::vector<Named>& all) {
  std::vector<std::string> names;
  std::ranges::transform(all, std::back_inserter(names), &Named::name);
  return join(names);
}

}  // namespace

Case::Case(std::string_view id) {
  Parameters parameters(id);
  const auto kernel = std::ranges::find(all_kernels(), parameters.kernel(), &Kernel::name);
  if (kernel == all_kernels().end()) {
    parameters.refuse("no such kernel; there are " + names_of(all_kernels()));
  }
  problem_ = kernel->parse(parameters);
  id_ = parameters.canonical_id();
}

Size Case::size() const {
  Size size{std::max(problem_->output.bytes(), problem_->bare_bytes), problem_->columns};
  for (const Tensor& input : problem_->inputs) {
    size.bytes = std::max(size.bytes, input.bytes());
  }
  return size;
}

void Case::fit(Variant& variant, const Capabilities& capabilities, bool beyond_limits, Keep keep) const try {
  variant.features.insert(variant.features.end(), problem_->features.begin(), problem_->features.end());
  for (const std::string& name : variant.features) {
    if (is_advertised(*find_feature_or_wider(name), capabilities) == false) {
      variant.unsupported = formatted("the driver does not advertise {}", name);
      return;
    }
  }
  if (!variant.unsupported.empty()) {
    return;
  }
  if (size().bytes / chunk_bytes(capabilities) > PlanTooLarge::kMostPieces) {
    throw PlanTooLarge();
  }
  std::optional<std::string> exceeded;
  std::vector<Tuning> fitting;
  for (Tuning& tuning : variant.tunings) {
    exceeded = exceeded_limit(variant.plan(tuning), capabilities, beyond_limits);
    if (!exceeded) {
      fitting.push_back(std::move(tuning));
    }
    if (!exceeded && keep == Keep::kTheFirstThatFits) {
      break;
    }
  }
  variant.tunings = std::move(fitting);
  variant.fits = [plan = variant.plan, &capabilities, beyond_limits](const Tuning& tuning) {
    return !exceeded_limit(plan(tuning), capabilities, beyond_limits);
  };
  if (variant.tunings.empty()) {
    variant.unsupported = exceeded.value_or("no tile size suits this device");
  }
} catch (const PlanTooLarge& error) {
  variant.unsupported = error.what();
}

std::vector<Variant> Case::variants(const Capabilities& capabilities, bool beyond_limits) const {
  std::vector<Variant> all = problem_->variants(capabilities);
  for (Variant& each : all) {
    fit(each, capabilities, beyond_limits, Keep::kEveryTuningThatFits);
  }
  return all;
}

Variant Case::variant(std::string_view name, const Capabilities& capabilities, bool beyond_limits) const {
  std::vector<Variant> all = problem_->variants(capabilities);
  const auto found = std::ranges::find(all, name, &Variant::name);
  if (found == all.end()) {
    throw InputError(formatted("{} has no variant '{}' on this device; it has {}", id_, name, names_of(all)));
  }
  fit(*found, capabilities, beyond_limits, Keep::kEveryTuningThatFits);
  return *found;
}

Result Case::planned_result(const Variant& variant) const {
  const bool supported = variant.unsupported.empty();
  return {.case_id = id_,
          .variant = variant.name,
          .family = problem_->family,
          .size = size(),
          .shape = problem_->pick_shape,
          .features = variant.features,
          .decides = variant.decides.empty() ? problem_->decides : variant.decides,
          .reduced_precision = variant.reduced_precision,
          .shader_hash = supported ? shader_hash(variant.plan(variant.tunings.front())) : "",
          .outcome = supported ? Outcome::kSkipped : Outcome::kUnsupported,
          .detail = variant.unsupported};
}

std::vector<Result> Case::planned_results(const Capabilities& capabilities, bool beyond_limits) const {
  std::vector<Result> results;
  for (Variant& variant : problem_->variants(capabilities)) {
    fit(variant, capabilities, beyond_limits, Keep::kTheFirstThatFits);
    results.push_back(planned_result(variant));
  }
  return results;
}

}  // namespace vkvet
