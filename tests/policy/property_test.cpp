#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>

#include "quirks/evidence/records.hpp"
#include "tests/policy/scenario.hpp"

namespace vkvet {
namespace {

std::uint32_t below(std::uint32_t end) { return *rc::gen::resize(100, rc::gen::inRange(0U, end)); }

Size any_size() { return {std::uint64_t{1000} << below(3), std::uint64_t{1} << 3 * below(2)}; }

// Few builds, days, cases and shaders, so that results often meet.
std::vector<Run> any_runs() {
  const std::array variants{&kPlain, &kVector, &kHalf, &kMatrix, &kHalfMatrix};
  std::vector<Run> runs(below(7));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::vector<Result> results(below(12));
    for (Result& result : results) {
      const SimulatedVariant& variant = *variants.at(below(variants.size()));
      result = below(6) > 0 ? variant.takes(1 + below(5), any_size())
                            : variant.ends(static_cast<Outcome>(below(kOutcomeNames.size())), any_size());
      result.shader_hash = below(8) > 0 ? "first" : "second";
      result.engine = below(12) > 0 ? "" : "ggml";
      result.findings = {{"buffer_bytes", result.size.bytes}, {"subgroup_size", 8U << below(3)}};
    }
    runs[i] = simulated_run(results, 1 + below(3), simulated_gpu(below(2)));
    runs[i].id = std::to_string(i);
    runs[i].device.kernel = std::to_string(below(2));
  }
  return runs;
}

std::vector<Rule> any_rules() {
  std::vector<Rule> rules{{.name = "a", .effect = {.deny = {"coopmat"}}, .case_id = "matmul/1000x1"},
                          {.name = "b", .effect = {.deny_variants = {"*@portable"}}},
                          {.name = "c", .is_override = true, .effect = {.deny = {"fp16"}}}};
  std::erase_if(rules, [](const Rule&) { return below(3) > 0; });
  return rules;
}

// Whether one of our own results on the policy's build is as `wanted` says.
bool was_seen(const std::vector<Run>& runs, auto wanted) {
  return std::ranges::any_of(runs, [&](const Run& run) {
    return build_key(run.device, run.setup) == build_key(simulated_gpu().device, {}) &&
           std::ranges::any_of(run.results,
                               [&](const Result& result) { return result.engine.empty() && wanted(result); });
  });
}

TEST(PolicyProperty, NothingIsAllowedWithoutAPassOnThatBuild) {
  EXPECT_TRUE(rc::check([] {
    const auto runs = any_runs();
    const Policy policy = policy_after(runs, any_rules());
    for (const auto& [feature, decision] : policy.features) {
      const bool passed = was_seen(runs, [&](const Result& result) {
        return result.outcome == Outcome::kPass && std::ranges::count(result.features, feature) > 0;
      });
      RC_ASSERT(passed || (decision.verdict != Verdict::kAllow && decision.verdict != Verdict::kSlow));
    }
    const Size size{any_size().bytes + below(2), any_size().columns + below(2)};
    const Pick pick = pick_variant(policy, "matmul", {.size = size, .allow_reduced_precision = below(2) == 0});
    const bool covered = pick.variant != nullptr && was_seen(runs, [&](const Result& result) {
                           return result.outcome == Outcome::kPass && result.variant == pick.variant &&
                                  result.size.bytes >= size.bytes && result.size.columns >= size.columns;
                         });
    RC_ASSERT(covered || pick.verdict != Verdict::kAllow);
  }));
}

TEST(PolicyProperty, ADeniedVariantIsNeverPicked) {
  EXPECT_TRUE(rc::check([] {
    const auto runs = any_runs();
    const Policy policy = policy_after(runs, any_rules());
    const bool reduced_precision = below(2) == 0;
    const Pick pick =
        pick_variant(policy, "matmul", {.size = any_size(), .allow_reduced_precision = reduced_precision});
    for (const SimulatedVariant& variant : {kPlain, kVector, kHalf, kMatrix, kHalfMatrix}) {
      if (pick.variant == nullptr || variant.name != pick.variant) {
        continue;
      }
      const bool failed = was_seen(runs, [&](const Result& failure) {
        return failure.variant == variant.name && is_failure(failure.outcome) && failure.outcome != Outcome::kTimeout &&
               !was_seen(runs, [&](const Result& other) {
                 return other.id() == failure.id() && other.shader_hash != failure.shader_hash;
               });
      });
      RC_ASSERT(!failed);
      RC_ASSERT(decide_variant(policy, "matmul", variant.name, variant.features).verdict < Verdict::kDeny);
      RC_ASSERT(reduced_precision || !variant.reduced_precision);
    }
  }));
}

TEST(PolicyProperty, HistoriesMayBeMergedInAnyOrderAndMoreThanOnce) {
  EXPECT_TRUE(rc::check([] {
    auto runs = any_runs();
    const auto merged = [&] {
      std::map<std::string, Evidence> builds;
      for (const vkvet::Run& run : runs) {
        merge(builds[build_key(run.device, run.setup)], summarize(run));
      }
      std::string all;
      for (const auto& [key, build] : builds) {
        all += encode_evidence(decode_evidence(encode_evidence(build)));
      }
      return all;
    };
    const std::string in_order = merged();
    if (!runs.empty()) {
      runs.push_back(runs[below(runs.size())]);
    }
    std::ranges::shuffle(runs, std::minstd_rand(below(1000)));
    RC_ASSERT(merged() == in_order);
  }));
}

TEST(VersionProperty, VersionsSurvivePackingAndSortAsTheirMakersCount) {
  EXPECT_TRUE(rc::check([] {
    const std::string driver = *rc::gen::element<std::string>("radv", "nvidia", "amd", "moltenvk", "intel-windows");
    using Key = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool>;
    const auto any_build = [&] {
      const bool two_numbers = driver == "intel-windows";
      const Key key{24 + below(2), below(12), two_numbers ? 0 : below(12), driver != "radv" || below(2) == 0};
      const auto [major, minor, patch, released] = key;
      const std::string text = concat(std::to_string(major), ".", std::to_string(minor),
                                      two_numbers ? "" : "." + std::to_string(patch), released ? "" : "-devel");
      Device device{.driver_id = driver_id_named(driver), .driver_info = driver == "radv" ? "Mesa " + text : ""};
      device.driver_version = pack_driver_version(device, text);
      RC_ASSERT(driver_version(device) == parse_version(text));
      return std::pair(key, device);
    };
    const auto [a_key, a] = any_build();
    const auto [b_key, b] = any_build();
    RC_ASSERT((driver_version(a) < driver_version(b)) == (a_key < b_key));
    RC_ASSERT((version_position(a) < version_position(b)) == (a_key < b_key));
  }));
}

}  // namespace
}  // namespace vkvet
