// Gives each case that has trials a cost model of its fastest tunings.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

// The shortest time of the canary or of a case with trials. Zero if there is none.
std::uint64_t shortest_dispatch_ns(const Evidence& evidence) {
  const Pass* shortest = nullptr;
  for (const auto& [family, variants] : evidence.families) {
    const bool is_canary = family == kCanary;
    for (const auto& [name, variant] : variants) {
      for (const Pass& pass : variant.passes) {
        if (is_canary || pass.shape) {
          keep_faster(shortest, pass);
        }
      }
    }
  }
  return shortest != nullptr ? shortest->median_ns : 0;
}

// Writes the text of a tuning, with each of its splits, once.
class TuningTexts {
 public:
  using Offsets = std::array<std::uint32_t, TuningTrial::kMostSplits>;

  Offsets offsets_of(const TimedTuning& trial) {
    Offsets offsets{};
    for (std::size_t option = 0; option < offsets.size(); ++option) {
      const std::uint16_t splits = trial.splits[option];
      offsets[option] = option == 0 || splits != 0 ? offset_of(trial.tuning, splits) : offsets[0];
    }
    return offsets;
  }

  std::string take() { return std::move(texts_); }

 private:
  struct Written {
    const char* tuning = nullptr;  // Equal texts of one record have one address.
    std::uint16_t splits = 0;
    std::uint32_t offset = 0;
  };

  std::uint32_t offset_of(const TuningText& tuning, std::uint16_t splits) {
    const std::size_t hash = reinterpret_cast<std::uintptr_t>(tuning.c_str()) + splits;
    Written& written = recent_[hash % recent_.size()];
    if (written.tuning != tuning.c_str() || written.splits != splits) {
      written = {tuning.c_str(), splits, static_cast<std::uint32_t>(texts_.size())};
      texts_ += tuning;
      if (splits != 0) {
        texts_.append(tuning.empty() ? "" : ",").append(kSplits).append("=").append(std::to_string(splits));
      }
      texts_ += '\0';
    }
    return written.offset;
  }

  std::string texts_;
  std::array<Written, 251> recent_;  // A text that another has displaced is only written again.
};

struct Contender {
  const TimedTuning* trial;
  std::uint32_t variant;
};

// The model tells one variant's tunings apart better than it does variants. So one that lost on the case is taken to be
// slower than it was, and must be expected to win clearly.
double handicap_of(std::uint32_t variant, std::span<const Contender> contenders) {
  const TimedTuning& its_fastest = *std::ranges::find(contenders, variant, &Contender::variant)->trial;
  return std::sqrt(static_cast<double>(its_fastest.median_ns) /
                   static_cast<double>(contenders.front().trial->median_ns));
}

// `contenders` are of one case, the fastest first.
void fill(Shortlist& shortlist, std::span<const Contender> contenders, const Shape& shape, const DeviceCosts& device,
          TuningTexts& texts) {
  for (const auto [trial, variant] : contenders.first(std::min(contenders.size(), CostModel::kMostTunings))) {
    const auto nanoseconds = static_cast<double>(trial->median_ns);
    if (nanoseconds > CostModel::kHopelessRatio * static_cast<double>(contenders.front().trial->median_ns)) {
      break;
    }
    shortlist.entries[shortlist.model.size()] = {
        .variant = variant, .k_multiple = std::max(trial->tiling.k_multiple, 1U), .tunings = texts.offsets_of(*trial)};
    const auto microseconds = static_cast<float>(handicap_of(variant, contenders) * nanoseconds / 1e3);
    shortlist.model.add(trial->tiling, trial->splits, microseconds);
  }
  shortlist.model.fit(shape, device);
}

bool has_trials(const UsablePass& each) { return each.pass->shape && !each.pass->trials.empty(); }

// A later probe of one variant replaces its pass, trials and all. What is left must not pass for the fastest.
bool has_trials_of_the_fastest(std::span<const UsablePass> passes, const FamilyPolicy& family) {
  ByPrecision<const UsablePass*> fastest{};
  for (const UsablePass& each : passes) {
    for (const bool allow_reduced_precision : {false, true}) {
      const UsablePass*& best = fastest[allow_reduced_precision];
      const bool competes = allow_reduced_precision || !family.variants[each.variant].reduced_precision;
      if (competes && each.pass->median_ns != 0 && (best == nullptr || each.pass->median_ns < best->pass->median_ns)) {
        best = &each;
      }
    }
  }
  return fastest.any != nullptr && has_trials(*fastest.any) && (fastest.full == nullptr || has_trials(*fastest.full));
}

void rank_case(std::span<const UsablePass> passes, const FamilyPolicy& family, ShapeRankings& rankings,
               TuningTexts& texts) {
  std::vector<Contender> contenders;
  contenders.reserve(passes.size() * CostModel::kMostTunings);
  for (const auto [pass, variant] : passes) {
    for (const TimedTuning& trial : pass->trials) {
      contenders.push_back({&trial, variant});
    }
  }
  std::ranges::sort(contenders, {}, [](const Contender& each) {
    return std::tie(each.trial->median_ns, each.variant, each.trial->tuning);
  });
  const Pass& any_pass = *std::ranges::find_if(passes, has_trials)->pass;
  rankings.nearest.add(*any_pass.shape);
  ShapeRanking& ranking = rankings.cases.emplace_back();
  ranking.reason = concat("the fastest verified, scaled from the times on ", any_pass.case_id);
  fill(ranking.shortlists.any, contenders, *any_pass.shape, rankings.device, texts);
  std::erase_if(contenders, [&](const Contender& each) { return family.variants[each.variant].reduced_precision; });
  fill(ranking.shortlists.full, contenders, *any_pass.shape, rankings.device, texts);
}

}  // namespace

DeviceCosts measured_costs(const Policy& policy, const Evidence& evidence) {
  const auto finding = [&](const char* name) {
    const auto found = policy.limits.find(name);
    return found != policy.limits.end() ? static_cast<float>(found->second.value) : 0;
  };
  DeviceCosts costs;
  if (const float processors = finding(kProcessorsFinding); processors > 0) {
    costs.processors = processors;
  }
  if (const float bytes_per_us = finding(kCopyFinding); bytes_per_us > 0) {
    costs.element_us = sizeof(float) / bytes_per_us;
  } else if (policy.subject.device.type == "cpu") {
    constexpr float kBytesPerUsOfACpu = 5000;  // Its copy is often skipped as too slow.
    costs.element_us = sizeof(float) / kBytesPerUsOfACpu;
  }
  if (const std::uint64_t nanoseconds = shortest_dispatch_ns(evidence); nanoseconds > 0) {
    costs.dispatch_us = static_cast<float>(nanoseconds) / 1000;
  }
  return costs;
}

ShapeRankings rank_shapes(std::span<const UsablePass> passes, const FamilyPolicy& family, const DeviceCosts& device) {
  if (std::ranges::none_of(passes, has_trials)) {
    return {};
  }
  std::vector<std::span<const UsablePass>> cases;
  for (auto first = passes.begin(); first != passes.end();) {
    const auto last = std::find_if(first, passes.end(),
                                   [&](const UsablePass& each) { return each.pass->case_id != first->pass->case_id; });
    if (has_trials_of_the_fastest({first, last}, family)) {
      cases.emplace_back(first, last);
    }
    first = last;
  }

  ShapeRankings rankings{.device = device};
  rankings.cases.reserve(cases.size());
  TuningTexts texts;
  for (const std::span<const UsablePass> of_case : cases) {
    rank_case(of_case, family, rankings, texts);
  }
  rankings.tuning_texts = texts.take();
  return rankings;
}

}  // namespace vkvet
