// That a subgroup which waits at a barrier of its own goes on, even when other subgroups of its workgroup have
// returned.

#include "compute/kernels/common/known_answers.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kGroups = 2;
constexpr std::uint64_t kMostSkew = 100;

class SubgroupBarrier : public KnownAnswers {
 public:
  // Each subgroup passes `skew` more barriers than its neighbour.
  explicit SubgroupBarrier(Parameters& parameters)
      : KnownAnswers("subgroup_barrier", kGroups * kSmallLanes, {kGroups * kSmallLanes}),
        skew_(parameters.number("skew", 0, kMostSkew)) {}

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([data](std::uint64_t index) { return noise_word(data.seed, index) + 1; });
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    const Program program{.shader = "subgroup_barrier/subgroup_barrier", .lanes = kSmallLanes};
    return {dispatching("portable", {}, {.program = program, .arguments = words(skew_), .groups = kGroups})};
  }

 private:
  std::uint64_t skew_;
};

}  // namespace

std::vector<Kernel> subgroup_barrier_kernels() {
  return {{.name = "subgroup_barrier",
           .parse = [](Parameters& parameters) { return std::make_unique<SubgroupBarrier>(parameters); },
           .quick = {"skew=0"},
           .standard = {"skew=1"}}};
}

}  // namespace vkvet
