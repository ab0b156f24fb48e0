// What one plain workload, dot products of rows, tells about a device: how much work fits in a submission, which
// subgroup size is fastest, and whether timestamps can be trusted.

#include <numeric>

#include "compute/kernels/common/instruments.hpp"
#include "compute/kernels/common/known_answers.hpp"
#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kColumns = 32;
constexpr std::uint64_t kRowLength = 1024;

// Small enough for every sum to be exact.
int small_integer(std::uint32_t seed, std::uint64_t index) { return static_cast<int>(noise_word(seed, index) % 9) - 4; }

class Dots : public KnownAnswers {
 public:
  Dots(std::string name, std::uint64_t rows) : KnownAnswers(std::move(name), rows * kRowLength, {rows * kColumns}) {
    operations = 2 * output.elements * kRowLength;
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    std::vector<int> values(inputs[0].elements);
    for (std::uint64_t i = 0; i < values.size(); ++i) {
      values[i] = small_integer(data.seed, i);
    }
    return expect_words([all = std::move(values)](std::uint64_t index) {
      const int* row = &all[index / kColumns * kRowLength];
      return static_cast<std::uint32_t>(
          std::inner_product(row, row + kRowLength, &all[index % kColumns * kRowLength], 0));
    });
  }

 protected:
  Dispatch dispatch_of(const std::string& form) const {
    return {.program = {"timing/dots." + form, kSmallLanes, {}, 4},
            .arguments = words(kColumns, kRowLength),
            .groups = output.elements};
  }

 private:
  std::uint32_t input_word(std::uint32_t seed, std::uint64_t index) const override {
    return std::bit_cast<std::uint32_t>(static_cast<float>(small_integer(seed, index)));
  }
};

// The device's interval lies within the host's, which a busy host can stretch at will: so the best try counts.
std::string_view describe_timestamps(Instruments& instruments) {
  constexpr int kTries = 8;
  bool advance = false;
  for (int tried = 0; tried < kTries; ++tried) {
    const auto [device_s, host_s] = instruments.clocks(0.01);
    if (!device_s) {
      return "absent";
    }
    if (*device_s > 1.1 * host_s) {
      return "ahead of the host's clock";
    }
    if (*device_s > host_s / 4) {
      return "agree with the host's clock";
    }
    advance |= *device_s > 0;
  }
  return advance ? "far behind the host's clock" : "stand still";
}

class Timestamps : public Dots {
 public:
  Timestamps() : Dots("timestamps", kColumns) {}

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    Variant portable = dispatching("portable", {}, dispatch_of("portable"));
    portable.survey = [](Instruments& instruments, Result& result) {
      result.traits["timestamps"] = describe_timestamps(instruments);
    };
    return {portable};
  }
};

class Throughput : public Dots {
 public:
  explicit Throughput(std::uint64_t rows) : Dots("throughput", rows) { decides = "subgroup_arithmetic"; }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    Variant portable = dispatching("portable", {}, dispatch_of("portable"));
    portable.survey = [this, plan = portable.plan({})](Instruments& instruments, Result& result) {
      result.findings["submission_flops"] =
          static_cast<std::uint64_t>(static_cast<double>(operations) / instruments.time(plan) * kSubmissionSeconds);
    };
    const std::vector<SubgroupChoice> choices = subgroup_choices(capabilities);
    Variant subgroup = dispatching("subgroup", {decides}, dispatch_of("subgroup"));
    if (choices.size() > 1) {
      choices.front().apply_to(subgroup, capabilities);
    }
    subgroup.survey = [this, choices, &capabilities](Instruments& instruments, Result& result) {
      result.findings["subgroup_size"] = fastest_size(choices, capabilities, instruments);
    };
    return {portable, subgroup};
  }

 private:
  // The usual size comes first, and stays unless another is clearly faster.
  std::uint32_t fastest_size(const std::vector<SubgroupChoice>& choices, const Capabilities& capabilities,
                             Instruments& instruments) const {
    std::uint32_t fastest = choices.front().size;
    std::optional<double> least_s;
    for (const SubgroupChoice& choice : choices) {
      Dispatch sized = dispatch_of("subgroup");
      choice.apply_to(sized.program);
      const Plan plan = dispatching("", {}, sized).plan({});
      if (choices.size() == 1 || exceeded_limit(plan, capabilities, false)) {
        continue;
      }
      if (const double seconds = instruments.time(plan); !least_s || 1.1 * seconds < *least_s) {
        least_s = seconds;
        fastest = choice.size;
      }
    }
    return fastest;
  }
};

std::unique_ptr<Problem> parse_throughput(Parameters& parameters) {
  return std::make_unique<Throughput>(parameters.number("rows", kColumns, 4096));
}

}  // namespace

std::vector<Kernel> timing_kernels() {
  return {{.name = "timestamps", .parse = [](Parameters&) { return std::make_unique<Timestamps>(); }, .quick = {""}},
          {.name = "throughput", .parse = parse_throughput, .quick = {"rows=32"}, .standard = {"rows=512"}}};
}

}  // namespace vkvet
