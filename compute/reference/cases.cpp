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

// Sets the driver's value beside the reference's, and beside the bound within which any conforming device must land.
SecondOpinion opinion_on_value(const std::optional<WrittenValue>& own, const Mismatch& mismatch, Data::Kind inputs) {
  // A wider bound is mostly the slack of the worst case, and lying inside it proves nothing.
  constexpr double kNarrowShare = 1.0 / 16;
  // Of the digits in which a mismatch gives its numbers.
  constexpr double kPrintingError = 1e-8;
  if (own && own->float_type && std::isnan(own->number())) {
    return {Finding::kShaderFault, "the reference computes a NaN for that element"};
  }
  if (!own || !own->float_type || !own->bound) {
    return {Finding::kUndecided, "the workgroup that writes the element is free of undefined behaviour"};
  }
  const double number = own->number();
  char* actual_end = nullptr;
  const double from_actual = std::abs(number - std::strtod(mismatch.actual.c_str(), &actual_end));
  const bool is_number = mismatch.kind == "wrong" && *actual_end == '\0';
  const std::string allowed = formatted("{:.9g} within {:.2g}", number, *own->bound);
  if (!is_number || !(from_actual <= *own->bound + kPrintingError * std::abs(number))) {
    return {Finding::kDriverFault, "by the reference, a conforming device computes " + allowed};
  }
  const bool sides_with_driver = from_actual < std::abs(number - std::strtod(mismatch.expected.c_str(), nullptr));
  // Nothing is rounded on other inputs, though the bounds of matrix products do not know that.
  const bool is_rounding = inputs == Data::Kind::kReal && *own->bound <= kNarrowShare * std::abs(number);
  if (sides_with_driver || is_rounding) {
    return {Finding::kShaderFault, "by the reference, a conforming device may compute " + allowed};
  }
  return {Finding::kUndecided, "the bound of that element is too wide to tell: " + allowed};
}

// The host's check takes whole rows, which one workgroup seldom writes. So only the one element is judged.
SecondOpinion opinion_on_writer(const Execution& writer, PlanMemory::Place place, const Mismatch& mismatch,
                                Data::Kind inputs) {
  if (const Hazard* fault = writer.fault()) {
    return {Finding::kShaderFault, describe(*fault)};
  }
  if (mismatch.kind == "guard") {
    return {Finding::kShaderFault, "the shader itself writes there"};
  }
  return opinion_on_value(value_written_at(writer, place), mismatch, inputs);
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
  const Mismatch& mismatch = result.mismatch.value();
  if (std::ranges::count(plan.slices, Slice::Of::kOutput, &Slice::of) > 0) {
    run.watch(mismatch.index);
  }
  const VariantCheck whole = run.run_all();
  if (whole.finding == Finding::kAgrees) {
    const SecondOpinion opinion = opinion_on_value(run.watched_value(), mismatch, variant.checked_on);
    return opinion.finding == Finding::kShaderFault
               ? opinion
               : SecondOpinion{Finding::kDriverFault, "the reference gets the whole case right"};
  }
  if (whole.finding == Finding::kUndecided) {
    if (const std::optional<Execution> writer = run.run_writer_of(mismatch.index)) {
      return opinion_on_writer(*writer, run.memory().place_of_output(mismatch.index), mismatch, variant.checked_on);
    }
  }
  return {whole.finding, whole.detail};
} catch (const std::bad_alloc&) {
  return {Finding::kUndecided, kTooLargeForHost};
}

}  // namespace vkvet::reference
