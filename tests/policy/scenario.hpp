#pragma once

// Simulated runs of one GPU, small enough to read in a test.

#include "base/core/strings.hpp"
#include "quirks/policy/pick.hpp"

namespace vkvet {

// An Arc A770 on Mesa 25.MINOR.0 that advertises coopmat and fp16, and not bf16.
inline Subject simulated_gpu(std::uint32_t minor = 1) {
  return {.device = {.name = "Simulated GPU",
                     .vendor_id = 0x8086,
                     .device_id = 0x56a0,
                     .type = "discrete",
                     .driver_id = 6,
                     .driver_version = 25U << 22 | minor << 12,
                     .driver_info = concat("Mesa 25.", std::to_string(minor), ".0"),
                     .driver_uuid = std::string(32, '0'),
                     .pipeline_cache_uuid = std::string(32, '0'),
                     .os = "linux"},
          .capabilities = {
              .features = {{"cooperativeMatrix", true}, {"shaderFloat16", true}, {"shaderBFloat16Type", false}},
              .limits = {{"maxBufferSize", 1U << 30}, {"maxStorageBufferRange", 1U << 20}}}};
}

// One variant of the family "matmul", whose cases are "matmul/BYTESxCOLUMNS".
struct SimulatedVariant {
  std::string name;
  std::vector<std::string> features;
  bool reduced_precision = false;

  Result ends(Outcome outcome, Size size = {1000}) const {
    return {.case_id = concat("matmul/", std::to_string(size.bytes), "x", std::to_string(size.columns)),
            .variant = name,
            .family = "matmul",
            .size = size,
            .features = features,
            .reduced_precision = reduced_precision,
            .shader_hash = "first",
            .outcome = outcome,
            .failures = is_failure(outcome) ? 1U : 0U};
  }

  Result takes(double microseconds, Size size = {1000}) const {
    Result result = ends(Outcome::kPass, size);
    result.rounds_us = {microseconds * 0.99, microseconds, microseconds * 1.01};
    result.tuning = {{"tile", 64}};
    result.tuned = true;
    return result;
  }
};

inline const SimulatedVariant kPlain{"portable"};
inline const SimulatedVariant kVector{"vector"};
inline const SimulatedVariant kHalf{"half", {"fp16"}, true};
inline const SimulatedVariant kMatrix{"coopmat", {"coopmat"}};
inline const SimulatedVariant kHalfMatrix{"coopmat_half", {"coopmat", "fp16"}, true};

// The small known-answer kernel of a feature or of a part.
inline Result small_kernel(const std::string& feature, std::vector<std::string> features, Outcome outcome) {
  Result result = SimulatedVariant{"native", std::move(features)}.ends(outcome);
  result.case_id = result.family = "feature/" + feature;
  result.decides = feature;
  return result;
}

// The result as one of another kernel, whose only case has the kernel's name.
inline Result of_kernel(std::string_view kernel, Result result) {
  result.case_id = result.family = kernel;
  return result;
}

inline Run simulated_run(std::vector<Result> results, std::uint32_t day = 1, const Subject& subject = simulated_gpu()) {
  return {.id = concat("run", std::to_string(day), "-", build_key(subject.device, subject.setup)),
          .started = concat("2026-01-", format_digits(day, 2), "T00:00:00Z"),
          .tool_version = "0.2.0",
          .suite = "simulated",
          .device = subject.device,
          .setup = subject.setup,
          .capabilities = subject.capabilities,
          .results = std::move(results)};
}

inline std::vector<Evidence> evidence_by_build(const std::vector<Run>& runs) {
  std::map<std::string, Evidence> by_key;
  for (const Run& run : runs) {
    add_run(by_key[build_key(run.device, run.setup)], summarize(run));
  }
  std::vector<Evidence> builds;
  builds.reserve(by_key.size());
  for (auto& [key, evidence] : by_key) {
    builds.push_back(std::move(evidence));
  }
  return builds;
}

inline Policy policy_after(const std::vector<Run>& runs, const std::vector<Rule>& rules = {},
                           const Subject& subject = simulated_gpu()) {
  return derive_policy_among(subject, rules, evidence_by_build(runs));
}

// "deny/measured".
inline std::string verdict_on(const Policy& policy, const char* feature) {
  const Decision& decision = policy.features.at(feature);
  return concat(to_string(decision.verdict), "/", to_string(decision.source));
}

// "portable/allow".
inline std::string picked(const Policy& policy, Size size = {1000}, bool reduced_precision = false) {
  const Pick pick = pick_variant(policy, "matmul", {.size = size, .allow_reduced_precision = reduced_precision});
  return concat(pick.variant != nullptr ? pick.variant : "none", "/", to_string(pick.verdict));
}

}  // namespace vkvet
