// What every kernel takes for granted: that loops run to their end, that all of shared memory works, that a barrier
// joins a large workgroup, and that every workgroup of a dispatch runs.

#include "compute/kernels/common/known_answers.hpp"

namespace vkvet {
namespace {

class Loop : public KnownAnswers {
 public:
  explicit Loop(Parameters& parameters)
      : KnownAnswers("loop", kLanes, {kLanes}),
        outer_(parameters.number("outer", 1, kMostIterations)),
        inner_(parameters.number("inner", 1, kMostIterations)) {
    parameters.product("the iterations", {outer_, inner_}, kMostIterations);
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([this, data](std::uint64_t lane) {
      std::uint32_t state = noise_word(data.seed, lane);
      for (std::uint64_t i = 0; i < outer_; ++i) {
        for (std::uint32_t j = 0; j < inner_; ++j) {
          state = (state ^ j) * 1664525 + 1013904223;
        }
        state ^= state >> 15;
      }
      return state;
    });
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    return {dispatching("portable", {},
                        {.program = {"control/loop", kLanes}, .arguments = words(outer_, inner_), .groups = 1})};
  }

 private:
  static constexpr std::uint32_t kLanes = 4;
  // One workgroup cannot be cut into submissions. At 100 ns an iteration this still stays far below any watchdog.
  static constexpr std::uint64_t kMostIterations = 1 << 21;

  std::uint64_t outer_;
  std::uint64_t inner_;
};

class SharedMemory : public KnownAnswers {
 public:
  explicit SharedMemory(Parameters& parameters)
      : KnownAnswers("shared_memory", kGroups, {kGroups * kSmallLanes}),
        percent_(parameters.number("percent", 1, 100)) {}

  std::unique_ptr<Check> check(Data data, const Variant& variant) const override {
    const std::uint32_t count = variant.plan({}).dispatches.front().program.shared_bytes / 4;
    return expect_words([data, count](std::uint64_t index) {
      const std::uint32_t own = noise_word(data.seed, index / kSmallLanes);
      std::uint32_t digest = 0;
      for (std::uint32_t i = index % kSmallLanes; i < count; i += kSmallLanes) {
        const std::uint32_t place = count - 1 - i;
        digest = (digest ^ digest >> 15) * 31 + own * (2 * place + 1) + place;
      }
      return digest;
    });
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    const std::uint64_t limit =
        std::clamp(capabilities.limit("maxComputeSharedMemorySize").value_or(0), kGuaranteedBytes, kMostBytes);
    const auto bytes = static_cast<std::uint32_t>(limit * percent_ / 100 / 4 * 4);
    Program program{.shader = "control/shared_memory", .lanes = kSmallLanes, .shared_bytes = bytes};
    program.specialise({{"WORDS", bytes / 4}});
    Variant portable = dispatching("portable", {}, {.program = program, .groups = kGroups});
    portable.survey = [bytes](Instruments&, Result& result) { result.findings["shared_memory_bytes"] = bytes; };
    return {portable};
  }

 private:
  static constexpr std::uint64_t kGroups = 64;
  static constexpr std::uint64_t kGuaranteedBytes = 16 << 10;
  static constexpr std::uint64_t kMostBytes = 1 << 20;

  std::uint64_t percent_;
};

class Barrier : public KnownAnswers {
 public:
  static constexpr std::uint32_t kSummed = 32;  // As in barrier.comp.

  explicit Barrier(std::uint64_t lanes)
      : KnownAnswers("barrier", kGroups * lanes, {kGroups * lanes}), lanes_(static_cast<std::uint32_t>(lanes)) {}

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([data, lanes = lanes_](std::uint64_t index) {
      const std::uint64_t lane = index % lanes;
      const auto posted = [&](std::uint64_t by) { return noise_word(data.seed, index - lane + by); };
      std::uint32_t sum = posted(lanes - 1 - lane);
      for (std::uint64_t earlier = 0; earlier < lane % kSummed; ++earlier) {
        sum += posted(earlier);
      }
      return sum;
    });
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    const Program program{.shader = "control/barrier", .lanes = lanes_, .shared_bytes = 4 * (lanes_ + 2 * kSummed)};
    return {dispatching("portable", {}, {.program = program, .groups = kGroups})};
  }

 private:
  static constexpr std::uint64_t kGroups = 4;

  std::uint32_t lanes_;
};

class Grid : public KnownAnswers {
 public:
  explicit Grid(Parameters& parameters) : KnownAnswers("grid", 1, {}) {
    const auto counts = parameters.shape("groups", 3, 3);
    output.elements = parameters.product("the workgroups of one uncut dispatch", counts, 1 << 20);
    std::ranges::copy(words(counts[0], counts[1], counts[2]), counts_.begin());
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    const std::uint32_t first = noise_word(data.seed, 0) + 3 * counts_[0] + 5 * counts_[1] + 7 * counts_[2];
    return expect_words([first](std::uint64_t index) { return first + static_cast<std::uint32_t>(index); });
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    return {dispatching(
        "portable", {},
        {.program = {"control/grid"}, .arguments = {counts_.begin(), counts_.end()}, .groups = 1, .grid = counts_})};
  }

 private:
  std::array<std::uint32_t, 3> counts_{};
};

std::vector<std::string> grids_around_the_guaranteed_limit() {
  std::vector<std::string> cases;
  for (const int count : {65534, 65535, 65536, 65537}) {
    cases.push_back(formatted("groups={}x2x1", count));
    cases.push_back(formatted("groups=1x{}x2", count));
    cases.push_back(formatted("groups=2x1x{}", count));
  }
  return cases;
}

}  // namespace

std::vector<Kernel> control_kernels() {
  return {
      {.name = "loop",
       .parse = [](Parameters& parameters) { return std::make_unique<Loop>(parameters); },
       .quick = {"outer=1/inner=500000", "outer=400/inner=400"},
       .standard = {"outer=1/inner=60000", "outer=70000/inner=3"}},
      {.name = "shared_memory",
       .parse = [](Parameters& parameters) { return std::make_unique<SharedMemory>(parameters); },
       .quick = {"percent=100"},
       .standard = {"percent=25", "percent=51"}},
      {.name = "barrier",
       .parse =
           [](Parameters& parameters) {
             return std::make_unique<Barrier>(parameters.number("lanes", Barrier::kSummed, 4096));
           },
       .quick = {"lanes=128"},
       .standard = {"lanes=1024"}},
      {.name = "grid",
       .parse = [](Parameters& parameters) { return std::make_unique<Grid>(parameters); },
       .quick = {"groups=65535x1x1", "groups=1x65535x1", "groups=1x1x65535"},
       .standard = grids_around_the_guaranteed_limit()},
  };
}

}  // namespace vkvet
