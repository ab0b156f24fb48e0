#include <bit>

#include "base/text/text.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/normalise/normalise.hpp"

namespace vkvet {
namespace {

// As in rows.comp.
enum Pass { kWholeRows, kSumPieces, kScalePieces };

constexpr std::uint32_t kMostQuads = Normalise::kMostInLane / 4;

// A workgroup holds "rows" rows, with "quads" times four elements of each in every lane. A longer row is cut in pieces.
std::uint64_t pieces(const Normalise& problem, const Tuning& tuning) {
  return ceil_div(problem.length, tuning.at("lanes") * tuning.at("quads") * 4);
}

Plan plan_for(const Normalise& problem, const Capabilities& capabilities, const std::optional<SubgroupChoice>& subgroup,
              const Tuning& tuning) {
  const std::uint32_t lanes = tuning.at("lanes");
  const std::uint32_t together = tuning.at("rows");
  const std::uint64_t count = pieces(problem, tuning);
  const auto program = [&](Pass pass) {
    Program made{.shader = formatted("normalise/rows.{}.{}", problem.family, subgroup ? "subgroup" : "shared"),
                 .lanes = lanes,
                 .shared_bytes = (subgroup ? lanes / subgroup->size : lanes) * together * 4};
    made.specialise(
        {{"QUADS", tuning.at("quads")}, {"ROWS", together}, {"WIDE", problem.length % 4 == 0}, {"PASS", pass}});
    if (subgroup) {
      made.specialise({{"SUBGROUP", subgroup->size}});
      subgroup->apply_to(made);
    }
    return made;
  };

  Plan plan;
  const std::uint64_t rows_in_slice = std::max<std::uint64_t>(chunk_bytes(capabilities) / (problem.length * 4), 1);
  for (const auto [first, rows] : runs_of(problem.rows(), rows_in_slice)) {
    const std::size_t in = plan.add(problem.input_slice(0, first * problem.length, rows * problem.length));
    const std::size_t out = plan.add(problem.output_slice(first * problem.length, rows * problem.length));
    // A binding that will not be used still needs a buffer.
    const std::size_t sums = count > 1 ? plan.add_scratch(rows * count * 8) : out;
    const auto arguments = words(problem.length, rows, count, std::bit_cast<std::uint32_t>(Normalise::kEpsilon));
    for (const Pass pass : count > 1 ? std::vector{kSumPieces, kScalePieces} : std::vector{kWholeRows}) {
      plan.add({program(pass), {in, out, sums}, arguments, ceil_div(rows, together) * count, pass});
    }
  }
  return plan;
}

// Few rows need many lanes each to be quick, and many rows need many loads in each lane.
std::vector<Tuning> tunings(const Normalise& problem, std::uint32_t least_lanes) {
  constexpr std::uint64_t kFewElements = 1 << 19;
  const auto row_quads = static_cast<std::uint32_t>(ceil_div(problem.length, 4));
  const bool few = problem.output.elements < kFewElements;
  std::vector<Tuning> all;
  const auto add = [&](std::uint32_t lanes, std::uint32_t quads, std::uint32_t rows) {
    const Tuning tuning{{"lanes", lanes}, {"quads", quads}, {"rows", rows}};
    // A lane adds up the sums of several pieces.
    if (pieces(problem, tuning) <= lanes * Normalise::kMostInLane && std::ranges::find(all, tuning) == all.end()) {
      all.push_back(tuning);
    }
  };
  for (const std::uint32_t wanted : few ? std::array{4U, 2U, 8U} : std::array{8U, 4U, 2U}) {
    const auto lanes = std::max(std::bit_ceil(static_cast<std::uint32_t>(ceil_div(row_quads, wanted))), least_lanes);
    const auto quads = static_cast<std::uint32_t>(ceil_div(row_quads, lanes));
    if (lanes <= Normalise::kMostLanes) {
      add(lanes, quads, wanted / quads);
    }
  }
  // In pieces.
  for (const auto& [lanes, quads] : {std::pair{256U, few ? 2U : 4U}, {128, kMostQuads}}) {
    if (row_quads > lanes * quads) {
      add(lanes, quads, 1);
    }
  }
  return all;
}

}  // namespace

std::vector<Variant> Normalise::variants(const Capabilities& capabilities) const {
  const auto variant = [&](std::string name, const std::optional<SubgroupChoice>& subgroup) -> Variant {
    return {.name = std::move(name),
            .plan = [this, &capabilities,
                     subgroup](const Tuning& tuning) { return plan_for(*this, capabilities, subgroup, tuning); },
            .tunings = tunings(*this, std::max(subgroup ? subgroup->size : 0, 32U))};
  };
  std::vector<Variant> all{variant("portable", std::nullopt)};
  for (const SubgroupChoice& subgroup : subgroup_choices(capabilities)) {
    all.push_back(variant("subgroup", subgroup));
    all.back().features = {"subgroup_arithmetic"};
    subgroup.apply_to(all.back(), capabilities);
  }
  return all;
}

}  // namespace vkvet
