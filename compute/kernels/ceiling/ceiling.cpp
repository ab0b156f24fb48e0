// The hardware's limits as Vulkan lets a shader reach them: the bandwidth of a copy, and the rate of multiplications.

#include <cmath>

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/common/instruments.hpp"
#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {
namespace {

// Every element must equal expected(index).
template <class Expected>
class EqualityCheck : public Check {
 public:
  explicit EqualityCheck(Expected expected) : expected_(expected) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    const auto actual = elements_of<float>(elements);
    const auto wrong = first_wrong(static_cast<std::uint32_t>(actual.size()), [=, expected = expected_](auto i) {
      return actual[i] == expected(static_cast<std::uint32_t>(first) + i);
    });
    return wrong ? std::optional(wrong_value(first + *wrong, expected_(first + *wrong), actual[*wrong])) : std::nullopt;
  }

 private:
  Expected expected_;
};

template <class Expected>
std::unique_ptr<Check> equal_to(Expected expected) {
  return std::make_unique<EqualityCheck<Expected>>(expected);
}

class Stream : public Problem {
 public:
  explicit Stream(Parameters& parameters) {
    family = "stream";
    output = {.elements = parameters.number("mib", 1, 8192) << 18};
    inputs = {output};
  }

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override {
    fill_real("f32", stream_key(data.seed, input), first, elements);
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return equal_to([key = stream_key(data.seed, 0)](std::uint32_t i) { return real_value<float>(mix(key + i)); });
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    const auto plan_for = [this, most = chunk_bytes(capabilities) / 16 * 4](const Tuning& tuning) {
      Plan plan;
      for (const auto [first, count] : runs_of(output.elements, most)) {
        plan.add({{"ceiling/stream", tuning.at("lanes")},
                  {plan.add(input_slice(0, first, count)), plan.add(output_slice(first, count))},
                  words(count / 4),
                  ceil_div(count / 4, tuning.at("lanes"))});
      }
      return plan;
    };
    Variant portable{
        .name = "portable", .plan = plan_for, .tunings = {{{"lanes", 256}}, {{"lanes", 128}}, {{"lanes", 512}}}};
    // A smaller copy would time the cache.
    if (constexpr std::uint64_t kBeyondTheCache = 128 << 20; output.bytes() >= kBeyondTheCache) {
      portable.survey = [this, plan_for](Instruments& instruments, Result& result) {
        const double bytes_per_s = 2 * static_cast<double>(output.bytes()) / instruments.time(plan_for(result.tuning));
        result.findings[kCopyFinding] = static_cast<std::uint64_t>(bytes_per_s / 1e6);
      };
    }
    return {portable};
  }
};

class Multiplies : public Problem {
 public:
  static constexpr std::uint32_t kSumsPerLane = 128;
  static constexpr std::uint32_t kLanes = 128;
  static constexpr std::uint32_t kStep = 64;

  explicit Multiplies(Parameters& parameters)
      : groups_(parameters.number("groups", 1, 1 << 20)), depth_(parameters.number("steps", 1, 256) * kStep) {
    family = "multiplies";
    inputs = {{.elements = 2}};
    output = {.elements = groups_ * kLanes};
    operations = 2 * output.elements * kSumsPerLane * depth_;
  }

  void generate(std::size_t /*input*/, Data data, std::uint64_t first, std::span<std::byte> elements) const override {
    std::ranges::generate(elements_of<float>(elements), [&] { return factor(data, first++); });
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return equal_to([total = static_cast<float>(depth_) * factor(data, 0) * factor(data, 1)](auto) { return total; });
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    const std::uint32_t passes = small_register_file(capabilities) ? kPassesInFewRegisters : 1;
    Program scalar{.shader = "ceiling/scalar", .lanes = kLanes};
    scalar.specialise({{"PASSES", passes}});
    std::vector<Variant> all{{.name = "portable", .plan = plan_of(scalar)}};
    if (groups_ >= kLeastGroupsToCount && groups_ <= kMostGroupsToCount) {
      all[0].survey = [&capabilities, plan = all[0].plan({})](Instruments& instruments, Result& result) {
        const std::optional<std::uint64_t> advertised = advertised_processors(capabilities);
        result.findings[kProcessorsFinding] = advertised ? *advertised : count_processors(plan, instruments);
      };
    }
    const SubgroupChoice subgroup = roomiest_subgroup(capabilities);
    const std::uint32_t sums = kSumsPerLane / passes * subgroup.size;
    const auto shapes = subgroup_shapes(capabilities, "f16", "f32");
    if (!shapes.empty() && kStep % shapes[0].k == 0 && sums % (shapes[0].m * shapes[0].n) == 0) {
      const CoopmatShape& shape = shapes[0];
      Program program{.shader = "ceiling/coopmat", .lanes = kLanes};
      program.specialise({{"M", shape.m},
                          {"N", shape.n},
                          {"K", shape.k},
                          {"MATRICES", sums / (shape.m * shape.n)},
                          {"PASSES", passes}});
      subgroup.apply_to(program);
      all.push_back({.name = "coopmat", .features = {"coopmat", "fp16"}, .plan = plan_of(program)});
      declare_shape(all.back(), shape);
      subgroup.apply_to(all.back(), capabilities);
    }
    return all;
  }

 private:
  static constexpr std::uint32_t kPassesInFewRegisters = 4;
  static constexpr std::uint64_t kLeastGroupsToCount = 256;
  static constexpr std::uint64_t kMostGroupsToCount = 1024;

  // One workgroup keeps a processor busy, so all of them take as many times as long in turn as there are processors.
  static std::uint64_t count_processors(const Plan& together, Instruments& instruments) {
    constexpr std::uint64_t kGroupBytes = kLanes * sizeof(float);
    Plan in_turn{.slices = together.slices};
    for (std::uint64_t group = 0; group < together.dispatches.front().groups; ++group) {
      Dispatch alone = together.dispatches.front();
      alone.groups = 1;
      alone.stage = static_cast<int>(group);
      alone.windows[1] = {group * kGroupBytes, kGroupBytes};
      in_turn.add(std::move(alone));
    }
    return std::max<std::uint64_t>(std::llround(instruments.time(in_turn) / instruments.time(together)), 1);
  }

  // From 1 to 2, so that every sum is exact.
  static float factor(Data data, std::uint64_t index) {
    return static_cast<float>(1 + stream_key(data.seed, index) % 2);
  }

  std::function<Plan(const Tuning&)> plan_of(const Program& program) const {
    return [=, this](const Tuning&) {
      return Plan{{whole_input(0), whole_output()}, {{program, {0, 1}, words(depth_), groups_}}};
    };
  }

  std::uint64_t groups_;
  std::uint64_t depth_;
};

}  // namespace

std::vector<Kernel> ceiling_kernels() {
  return {{.name = "stream",
           .parse = [](Parameters& parameters) { return std::make_unique<Stream>(parameters); },
           .quick = {"mib=1"},
           .standard = {"mib=512"}},
          {.name = "multiplies",
           .parse = [](Parameters& parameters) { return std::make_unique<Multiplies>(parameters); },
           .quick = {"groups=4/steps=2"},
           .standard = {"groups=256/steps=8", "groups=4096/steps=64"}}};
}

}  // namespace vkvet
