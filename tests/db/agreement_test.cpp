// Random histories, with shuffled runs, clocks and versions of vkvet. Every view of one must agree with the others, and
// with a plain reading of the runs. VKVET_HISTORIES lengthens the trial.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "tests/policy/scenario.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using ResultIds = std::set<std::string>;

class RandomHistory {
 public:
  explicit RandomHistory(std::uint32_t seed) : random_(seed) {}

  // Few builds, cases and shaders, so that results often meet. The runs are in the order of their arrival.
  std::vector<Run> runs() {
    std::vector<Run> all(1 + below(10));
    for (std::size_t index = 0; index < all.size(); ++index) {
      all[index] = run();
      all[index].id = std::to_string(index);
    }
    return all;
  }

  void shuffle_clocks(std::vector<Run>& all) {
    for (Run& each : all) {
      each.started = concat(std::to_string(2000 + below(26)), "-01-01T00:00:00Z");
    }
  }

  static std::vector<Subject> subjects() {
    std::vector<Subject> all{simulated_gpu(1), simulated_gpu(2), simulated_gpu(2), simulated_gpu(2), simulated_gpu(3)};
    all[2].device.pipeline_cache_uuid = std::string(32, '1');
    all[3].setup = {{"INTEL_DEBUG", "no16"}};
    return all;
  }

 private:
  std::uint32_t below(std::size_t end) { return static_cast<std::uint32_t>(random_() % end); }

  Result result(const SimulatedVariant& variant, Size size, std::uint32_t tool) {
    const bool passes = below(5) > 0;
    Result made = passes ? variant.takes(1 + below(5), size) : variant.ends(static_cast<Outcome>(below(9)), size);
    made.attempts = std::array{2U, 5U, 60U}.at(below(3));
    made.failures = is_failure(made.outcome) ? 1 + below(2) : 0;
    // The second version of vkvet changed the shaders of the larger case.
    made.shader_hash = tool > 0 && size.bytes > 1000 ? "second" : "first";
    return made;
  }

  Run run() {
    static const SimulatedVariant kHalfSums{"half_sums", {"coopmat", "coopmat_f16acc", "fp16"}, true};
    const std::uint32_t tool = below(3);
    std::vector results{of_kernel(kCanary, below(20) > 0 ? kPlain.takes(1) : kPlain.ends(Outcome::kCrash))};
    for (const SimulatedVariant& variant : {kPlain, kHalf, kMatrix, kHalfMatrix, kHalfSums}) {
      for (const Size size : {Size{1000}, Size{9000}}) {
        if (below(2) == 0) {
          results.push_back(result(variant, size, tool));
        }
      }
    }
    const std::vector<Subject> builds = subjects();
    Run made = simulated_run(results, 1 + below(28), builds.at(below(builds.size() - 1)));
    made.tool_version = std::array{"0.2.0", "0.9.0", "0.10.0"}.at(tool);
    if (below(10) == 0) {
      made.notes[kBeyondLimitsNote] = "on request";
    }
    return made;
  }

  std::minstd_rand random_;
};

// The rules for standing, read straight off one result's history.
bool failure_stands(const std::vector<std::pair<const Run*, const Result*>>& history) {
  std::uint32_t failures = 0;
  std::uint32_t clean_since = 0;
  const Result* last_failure = nullptr;
  for (const auto& [run, result] : history) {
    const auto mends = [&](const auto& other) {
      return other.second->outcome == Outcome::kPass && other.second->shader_hash > result->shader_hash;
    };
    if (is_failure(result->outcome) && std::ranges::none_of(history, mends)) {
      failures += result->failures;
      clean_since = 0;
      last_failure = result;
    } else if (result->outcome == Outcome::kPass && last_failure != nullptr &&
               result->shader_hash == last_failure->shader_hash) {
      clean_since += result->attempts;
    }
  }
  const bool is_hang = last_failure != nullptr && last_failure->outcome == Outcome::kTimeout;
  return failures > 1 || (failures == 1 && clean_since < (is_hang ? 1U : 100U));
}

// The standing failures of one build, each with the features that it used.
std::map<std::string, std::vector<std::string>> expected_failures(const std::vector<Run>& runs,
                                                                  const Subject& subject) {
  std::map<std::string, std::vector<std::pair<const Run*, const Result*>>> histories;
  for (const Run& run : runs) {
    for (const Result& result : run.results) {
      if (run.device == subject.device && run.setup == subject.setup && !run.went_beyond_limits()) {
        histories[result.id()].emplace_back(&run, &result);
      }
    }
  }
  std::map<std::string, std::vector<std::string>> failures;
  for (const auto& [id, history] : histories) {
    if (failure_stands(history)) {
      failures[id] = history.front().second->features;
    }
  }
  return failures;
}

ResultIds own_failures(const Policy& policy) {
  ResultIds ids;
  for (const std::vector<Fault>* faults : {&policy.faults, &policy.hangs}) {
    for (const Fault& fault : *faults) {
      if (fault.setup == policy.subject.setup && fault.driver_build == build_key(policy.subject.device, {})) {
        ids.insert(fault.id());
      }
    }
  }
  return ids;
}

bool is_allowed(const Decision& decision) {
  return decision.verdict == Verdict::kAllow || decision.verdict == Verdict::kSlow;
}

void expect_explained(const Policy& policy, const std::vector<std::string>& used) {
  const auto is_denied = [&](const std::string& name) {
    return decide_feature(policy, name).verdict >= Verdict::kDeny;
  };
  for (const std::string& feature : used) {
    EXPECT_TRUE(!is_allowed(decide_feature(policy, feature)) || std::ranges::any_of(used, is_denied)) << feature;
  }
}

// Every verdict, without the reasons, which name runs.
std::string verdicts_of(const Policy& policy) {
  std::string text(to_string(policy.health.state));
  for (const auto& [name, decision] : policy.features) {
    text += concat(" ", name, "=", to_string(decision.verdict));
  }
  for (const auto& [name, family] : policy.families) {
    for (const VariantPolicy& variant : family.variants) {
      text += concat(" ", name, "@", variant.name, "=", to_string(variant.decision.verdict));
    }
  }
  return text;
}

std::uint32_t histories(std::uint32_t usual) {
  const char* wanted = std::getenv("VKVET_HISTORIES");
  return wanted != nullptr ? std::stoul(wanted) : usual;
}

TEST(RandomHistories, HaveNoAllowBesideAnUnexplainedFailureWhateverTheClocks) {
  for (std::uint32_t seed = 1; seed <= histories(300); ++seed) {
    SCOPED_TRACE(seed);
    RandomHistory random(seed);
    const std::vector<vkvet::Run> runs = random.runs();
    std::vector<vkvet::Run> other_clocks = runs;
    random.shuffle_clocks(other_clocks);
    for (const Subject& subject : RandomHistory::subjects()) {
      const Policy policy = policy_after(runs, {}, subject);
      ResultIds expected;
      for (const auto& [id, features] : expected_failures(runs, subject)) {
        expected.insert(id);
        expect_explained(policy, features);
      }
      for (const Fault& fault : policy.inherited) {
        expect_explained(policy, fault.failure.features);
      }
      ASSERT_EQ(own_failures(policy), expected);
      ASSERT_EQ(verdicts_of(policy_after(other_clocks, {}, subject)), verdicts_of(policy));
      ASSERT_FALSE(policy.health.is_broken() && verdicts_of(policy).find("allow") != std::string::npos);
    }
  }
}

// What `diff` and the dashboard's results and chart show, beside what policy says.
void expect_views_agree(Connection& db, const Build& build, const Policy& policy) {
  ResultIds failing;
  for (const Result& result : standing_results(db, build).results) {
    if (is_failure(result.outcome)) {
      failing.insert(result.id());
    }
    const std::vector<ResultPoint> points = result_across_versions(db, build.lineage, result.id());
    const auto point = std::ranges::find(points, build.key, &ResultPoint::build);
    ASSERT_NE(point, points.end());
    EXPECT_EQ(load_run(db, point->run).results.at(point->position), result);
  }
  EXPECT_EQ(failing, own_failures(policy));
  EXPECT_EQ(policy_json(build_policy(db, build, {}, lineage_inheritance(db, build))), policy_json(policy));
}

TEST(RandomHistories, LookTheSameInMemoryInTheDatabaseAndInThePolicyFile) {
  for (std::uint32_t seed = 1; seed <= histories(25); ++seed) {
    SCOPED_TRACE(seed);
    std::vector<vkvet::Run> runs = RandomHistory(seed).runs();
    const Sandbox sandbox;
    History history(sandbox.home());
    for (const vkvet::Run& run : runs) {
      store_runs(history, {&run, 1});
      publish_policy(history, {});
    }
    if (seed % 2 == 0) {
      Transaction db = history.write();
      retract_run(db, runs.front().id, "a mistake");
      db.commit();
      runs.erase(runs.begin());
    }
    const std::filesystem::path file = publish_policy(history, {});
    const Transaction db = history.read();
    for (const Subject& subject : RandomHistory::subjects()) {
      const Policy policy = policy_after(runs, {}, subject);
      ASSERT_EQ(policy_json(policy_from(file, subject)), policy_json(policy));
      if (const auto build = probed_build(db, build_key(subject.device, subject.setup))) {
        expect_views_agree(db, *build, policy);
      }
    }
  }
}

}  // namespace
}  // namespace vkvet
