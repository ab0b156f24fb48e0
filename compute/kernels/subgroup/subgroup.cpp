// Subgroup operations, and the true width of subgroups. A driver may assign invocations to subgroups as it likes, and
// leave lanes empty unless full subgroups are required. So each invocation reports its place, and the check follows.

#include <array>
#include <atomic>

#include "compute/kernels/common/known_answers.hpp"
#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kGroups = 8;

struct Report {
  std::uint32_t subgroup;
  std::uint16_t place;
  std::uint16_t size;
  std::array<std::uint32_t, 5> answers;
  std::uint32_t seal;
};

// What one invocation's answers depend on.
struct Lane {
  const std::map<std::uint32_t, std::uint32_t>* values;  // Of its subgroup, by place.
  std::uint32_t place;
  std::uint32_t size;
  std::uint32_t subgroups;

  // Reading an empty lane may yield anything.
  std::optional<std::uint32_t> from(std::uint32_t other, std::uint32_t mask = ~0U) const {
    return values->contains(other) ? std::optional(values->at(other) & mask) : std::nullopt;
  }
};

struct Answer {
  std::string_view name;
  std::optional<std::uint32_t> word;
};
using Answers = std::array<Answer, 5>;

Answers arithmetic(const Lane& lane) {
  std::uint32_t sum = 0;
  std::int32_t least = INT32_MAX;
  std::uint32_t sum_so_far = 0;
  std::uint32_t float_sum = 0;
  std::uint32_t float_most = 0;
  for (const auto [place, value] : *lane.values) {
    sum += value;
    least = std::min(least, static_cast<std::int32_t>(value));
    sum_so_far += place <= lane.place ? value : 0;
    float_sum += value & 0xff;
    float_most = std::max(float_most, value & 0xff);
  }
  return {{{"subgroupAdd", sum},
           {"subgroupMin", static_cast<std::uint32_t>(least)},
           {"subgroupInclusiveAdd", sum_so_far},
           {"subgroupAdd of floats", float_sum},
           {"subgroupMax of floats", float_most}}};
}

Answers ballot(const Lane& lane) {
  std::uint32_t folded = 0;
  std::uint32_t odd = 0;
  std::uint32_t odd_before = 0;
  for (const auto [place, value] : *lane.values) {
    folded += (value % 2 << place % 32) * (2 * (place / 32) + 1);
    odd += value % 2;
    odd_before += place < lane.place ? value % 2 : 0;
  }
  return {{{"subgroupBallot", folded},
           {"subgroupBallotBitCount", odd},
           {"subgroupBallotExclusiveBitCount", odd_before},
           {"subgroupBroadcastFirst", lane.values->begin()->second},
           {"subgroupBroadcast", lane.from(3)}}};
}

Answers shuffle(const Lane& lane) {
  return {{{"subgroupShuffle from a random lane", lane.from(lane.values->at(lane.place) % lane.size)},
           {"subgroupShuffle in reverse", lane.from(lane.size - 1 - lane.place)},
           {"subgroupShuffleXor of neighbours", lane.from(lane.place ^ 1)},
           {"subgroupShuffleXor of halves", lane.from(lane.place ^ (lane.size / 2))},
           {"subgroupShuffle of floats", lane.from((lane.place + 1) % lane.size, 0xff)}}};
}

Answers size(const Lane& lane) {
  return {{{"subgroupElect", lane.place == lane.values->begin()->first ? 1U : 0U},
           {"gl_NumSubgroups", lane.subgroups},
           {"its own value", lane.values->at(lane.place)}}};
}

struct Operations {
  std::string name;
  std::string feature;
  Answers (*answers)(const Lane&);

  bool tests_size() const { return answers == size; }
};

class SubgroupCheck : public Check {
 public:
  SubgroupCheck(const Operations& operations, std::uint32_t seed, std::uint32_t required_size)
      : operations_(&operations), seed_(seed), required_size_(required_size) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    for (std::uint64_t index = first; const auto& element : elements_of<std::array<std::uint32_t, 8>>(elements)) {
      if (auto broken = broken_seal(index++, element)) {
        return broken;
      }
    }
    const auto reports = elements_of<Report>(elements);
    std::optional<Mismatch> wrong;
    for (std::size_t done = 0; !wrong && done < reports.size(); done += kSmallLanes) {
      wrong = inspect_workgroup(first + done, reports.subspan(done, kSmallLanes));
    }
    return wrong;
  }

  void annotate(Result& result) const override {
    if (operations_->tests_size() && required_size_ == 0) {
      result.traits["subgroup width"] = formatted("{}, with gl_SubgroupSize {}", width_.load(), size_.load());
    }
  }

 private:
  std::optional<Mismatch> inspect_workgroup(std::uint64_t first, std::span<const Report> reports) {
    std::map<std::uint32_t, std::map<std::uint32_t, std::uint32_t>> subgroups;
    for (std::uint64_t index = first; const Report& report : reports) {
      if (report.place >= report.size ||
          !subgroups[report.subgroup].emplace(report.place, noise_word(seed_, index)).second) {
        return Mismatch{"wrong", static_cast<std::int64_t>(index), "in a lane of its own",
                        formatted("in lane {} of {} in subgroup {}", report.place, report.size, report.subgroup)};
      }
      ++index;
    }
    for (std::uint64_t index = first; const Report& report : reports) {
      const Lane lane{&subgroups[report.subgroup], report.place, report.size,
                      static_cast<std::uint32_t>(subgroups.size())};
      if (auto wrong = judge(index++, report, lane)) {
        return wrong;
      }
    }
    width_ = subgroups.begin()->second.size();
    size_ = reports.front().size;
    return std::nullopt;
  }

  std::optional<Mismatch> judge(std::uint64_t index, const Report& report, const Lane& lane) const {
    if (required_size_ != 0 && (lane.size != required_size_ || lane.values->size() != required_size_)) {
      return Mismatch{"wrong", static_cast<std::int64_t>(index), formatted("in a full subgroup of {}", required_size_),
                      formatted("in a subgroup of {}, with gl_SubgroupSize {}", lane.values->size(), lane.size)};
    }
    for (std::size_t i = 0; const auto& [name, word] : operations_->answers(lane)) {
      if (const std::uint32_t actual = report.answers.at(i++); word && actual != *word) {
        Mismatch wrong = wrong_word(index, *word, actual);
        wrong.expected += concat(" (", name, ")");
        return wrong;
      }
    }
    return std::nullopt;
  }

  const Operations* operations_;
  std::uint32_t seed_;
  std::uint32_t required_size_;
  std::atomic<std::size_t> width_ = 0;
  std::atomic<std::uint32_t> size_ = 0;
};

class Subgroups : public KnownAnswers {
 public:
  explicit Subgroups(const Operations& operations)
      : KnownAnswers("subgroup_" + operations.name, kGroups * kSmallLanes,
                     {kGroups * kSmallLanes, sizeof(Report), kSmallLanes}),
        operations_(operations) {
    decides = operations.feature;
  }

  std::unique_ptr<Check> check(Data data, const Variant& variant) const override {
    return std::make_unique<SubgroupCheck>(operations_, data.seed,
                                           variant.plan({}).dispatches.front().program.subgroup_size);
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    const std::string shader = "subgroup/subgroup." + operations_.name;
    const Dispatch plain{.program = {shader + ".portable", kSmallLanes, {}, 4 * kSmallLanes}, .groups = kGroups};
    const Dispatch with_feature{.program = {shader + ".feature", kSmallLanes}, .groups = kGroups};
    std::vector<Variant> all{dispatching("portable", {}, plain)};
    std::vector<std::string> uses;
    if (!operations_.tests_size()) {
      uses = {decides};
      all.push_back(dispatching("subgroup", uses, with_feature));
    }
    const std::vector<SubgroupChoice> choices = subgroup_choices(capabilities);
    if (choices.size() == 1 && !operations_.tests_size()) {
      return all;
    }
    for (const SubgroupChoice& choice : choices) {
      Dispatch sized = with_feature;
      choice.apply_to(sized.program);
      Variant& variant = all.emplace_back(dispatching("sized", uses, sized));
      choice.apply_to(variant, capabilities);
      if (operations_.tests_size() && !choice.suffix.empty()) {
        variant.decides = choice.part();
      }
      if (!choice.required) {
        variant.features.emplace_back("subgroup_size_control");
        variant.unsupported = "the driver lets no compute shader require a subgroup size";
      }
    }
    return all;
  }

 private:
  Operations operations_;
};

}  // namespace

std::vector<Kernel> subgroup_kernels() {
  std::vector<Kernel> kernels;
  for (const Operations& operations : {Operations{"size", "subgroup_size_control", size},
                                       {"arithmetic", "subgroup_arithmetic", arithmetic},
                                       {"ballot", "subgroup_ballot", ballot},
                                       {"shuffle", "subgroup_shuffle", shuffle}}) {
    kernels.push_back({"subgroup_" + operations.name,
                       [operations](Parameters&) { return std::make_unique<Subgroups>(operations); },
                       {""}});
  }
  return kernels;
}

}  // namespace vkvet
