#include "compute/reference/cases.hpp"

#include <cmath>

#include "base/text/text.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/tunings.hpp"
#include "compute/reference/judging/written_values.hpp"
#include "compute/reference/plans/plan_run.hpp"

namespace vkvet::reference {
namespace {

constexpr const char* kTooLargeForHost = "its inputs are too large for the reference";

VariantCheck check_plan(const Problem& problem, const Variant& variant, const Plan& plan, const Target& target,
                        const CaseOptions& options) try {
  if (PlanMemory::input_bytes(plan) > PlanRun::kMostBytes) {
    return {.detail = kTooLargeForHost};
  }
  return PlanRun(problem, variant, plan, options.seed, target, options.seconds).run_all();
} catch (const std::bad_alloc&) {
  return {.detail = kTooLargeForHost};
}

// The host's check takes whole rows, which one workgroup seldom writes. So the reference's value is set beside the two
// that the mismatch names.
SecondOpinion opinion_on_element(const Execution& execution, PlanMemory::Place place, const Mismatch& mismatch) {
  if (const Hazard* fault = execution.fault()) {
    return {Finding::kShaderFault, describe(*fault)};
  }
  if (mismatch.kind == "guard") {
    return {Finding::kShaderFault, "the shader itself writes there"};
  }
  std::optional<double> own;
  for_each_value(*find_write(execution, place), [&](const WrittenValue& value) {
    if (value.offset == place.offset && value.float_type) {
      own = value.number();
    }
  });
  if (!own) {
    return {Finding::kUndecided, "the workgroup that writes the element is free of undefined behaviour"};
  }
  const double from_expected = std::abs(*own - std::strtod(mismatch.expected.c_str(), nullptr));
  const double from_actual = std::abs(*own - std::strtod(mismatch.actual.c_str(), nullptr));
  if (std::isnan(*own) || from_actual < from_expected) {
    return {Finding::kShaderFault, formatted("the reference computes {:.9g} for that element too", *own)};
  }
  return {Finding::kDriverFault, "the reference gets that element right"};
}

}  // namespace

void check_case(std::string_view id, const Capabilities& capabilities, const CaseOptions& options,
                const std::function<void(const VariantCheck&)>& report) {
  const ResultId wanted = ResultId::parse(id);
  const Case parsed(wanted.case_id);
  const Target target{.capabilities = capabilities,
                      .matrix_layout = options.seed % 2 == 1 ? MatrixLayout::kByRows : MatrixLayout::kScrambled};
  const std::vector<Variant> variants = wanted.variant
                                            ? std::vector{parsed.variant(*wanted.variant, capabilities, false)}
                                            : parsed.variants(capabilities, false);
  for (const Variant& variant : variants) {
    if (!variant.unsupported.empty()) {
      report({.case_id = parsed.id(), .variant = variant.name, .unsupported = variant.unsupported});
      continue;
    }
    for (const Tuning& tuning : std::span(variant.tunings).first(options.all_tunings ? variant.tunings.size() : 1)) {
      VariantCheck check = check_plan(parsed.problem(), variant, variant.plan(tuning), target, options);
      check.case_id = parsed.id();
      check.variant = variant.name;
      check.tuning = tuning;
      report(check);
    }
  }
}

SecondOpinion second_opinion(const Result& result, const Capabilities& capabilities, std::uint32_t seed,
                             double seconds) try {
  const Case parsed(result.case_id);
  const Variant variant = parsed.variant(result.variant, capabilities, /*beyond_limits=*/true);
  if (!variant.unsupported.empty()) {
    return {Finding::kUndecided, variant.unsupported};
  }
  const Plan plan = variant.plan(tuning_or_first(variant, result.tuning));
  if (PlanMemory::input_bytes(plan) > PlanRun::kMostBytes) {
    return {Finding::kUndecided, kTooLargeForHost};
  }
  const Target target{.capabilities = capabilities};
  PlanRun run(parsed.problem(), variant, plan, seed, target, seconds);
  const VariantCheck whole = run.run_all();
  if (whole.finding == Finding::kAgrees) {
    return {Finding::kDriverFault, "the reference gets the whole case right"};
  }
  if (whole.finding == Finding::kUndecided && result.mismatch) {
    if (const std::optional<Execution> writer = run.run_writer_of(result.mismatch->index)) {
      return opinion_on_element(*writer, run.memory().place_of_output(result.mismatch->index), *result.mismatch);
    }
  }
  return {whole.finding, whole.detail};
} catch (const std::bad_alloc&) {
  return {Finding::kUndecided, kTooLargeForHost};
}

}  // namespace vkvet::reference
