#include <bit>

#include "base/text/text.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/normalise/normalise.hpp"

namespace vkvet {
namespace {

// As in rows.comp.
enum Pass { kWholeRows, kSumPieces, kScalePieces };

constexpr std::uint32_t kMostQuads = Normalise::kMostInLane / 4;

// A workgroup holds `rows` rows, with `quads` times four elements of each in every lane. A longer row is cut in pieces.
struct Layout {
  std::uint32_t lanes = 0;
  std::uint32_t quads = 0;
  std::uint32_t rows = 1;
};

std::uint32_t most_lanes(const Capabilities& capabilities, const std::optional<SubgroupChoice>& subgroup) {
  const auto limit = [&](const char* name) { return capabilities.limit(name).value_or(Normalise::kMostLanes); };
  std::uint64_t most = std::min({std::uint64_t{Normalise::kMostLanes}, limit("maxComputeWorkGroupInvocations"),
                                 limit("maxComputeWorkGroupSize[0]")});
  if (subgroup && subgroup->required) {
    most = std::min(most, limit("maxComputeWorkgroupSubgroups") * subgroup->size);
  }
  return static_cast<std::uint32_t>(std::bit_floor(most));
}

// A tuning's "quads" is how many a lane should hold in all. It gets more where that keeps a long row whole, unless the
// tuning has "pieces".
Layout layout_of(const Normalise& problem, const Capabilities& capabilities,
                 const std::optional<SubgroupChoice>& subgroup, const Tuning& tuning) {
  constexpr std::uint32_t kLanesOfAPiece = 256;
  const std::uint32_t wanted = tuning.at("quads");
  const std::uint32_t least = std::max(subgroup ? subgroup->size : 0, 32U);
  const std::uint32_t most = std::max(most_lanes(capabilities, subgroup), least);
  const auto row_quads = static_cast<std::uint32_t>(ceil_div(problem.length, 4));
  if (row_quads > most * (tuning.contains("pieces") ? wanted : kMostQuads)) {
    // A lane adds up the sums of several pieces, and of no more than it could hold.
    const std::uint32_t lanes = std::clamp(kLanesOfAPiece, least, most);
    const auto fewest = static_cast<std::uint32_t>(ceil_div(row_quads, lanes * lanes * Normalise::kMostInLane));
    return {.lanes = lanes, .quads = std::max(wanted, fewest)};
  }
  const auto lanes = std::clamp(std::bit_ceil(static_cast<std::uint32_t>(ceil_div(row_quads, wanted))), least, most);
  const auto quads = static_cast<std::uint32_t>(ceil_div(row_quads, lanes));
  return {.lanes = lanes, .quads = quads, .rows = std::max(wanted / quads, 1U)};
}

Plan plan_for(const Normalise& problem, const Capabilities& capabilities, const std::optional<SubgroupChoice>& subgroup,
              const Tuning& tuning) {
  const Layout layout = layout_of(problem, capabilities, subgroup, tuning);
  const std::uint32_t lanes = layout.lanes;
  const std::uint32_t together = layout.rows;
  const std::uint64_t count = ceil_div(problem.length, lanes * layout.quads * 4);
  const auto program = [&](Pass pass) {
    Program made{.shader = formatted("normalise/rows.{}.{}", problem.family, subgroup ? "subgroup" : "shared"),
                 .lanes = lanes,
                 .shared_bytes = (subgroup ? lanes / subgroup->size : lanes) * together * 4};
    made.specialise({{"QUADS", layout.quads}, {"ROWS", together}, {"WIDE", problem.length % 4 == 0}, {"PASS", pass}});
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
std::vector<Tuning> tunings(const Normalise& problem) {
  constexpr std::uint64_t kFewElements = 1 << 19;
  std::vector<Tuning> all{{{"quads", 4}}, {{"quads", 8}}, {{"quads", 2}}, {{"quads", 2}, {"pieces", 1}}};
  if (problem.output.elements >= kFewElements) {
    std::swap(all[0], all[1]);
  }
  return all;
}

}  // namespace

std::vector<Variant> Normalise::variants(const Capabilities& capabilities) const {
  const auto variant = [&](std::string name, const std::optional<SubgroupChoice>& subgroup) -> Variant {
    return {.name = std::move(name),
            .plan = [this, &capabilities,
                     subgroup](const Tuning& tuning) { return plan_for(*this, capabilities, subgroup, tuning); },
            .tunings = tunings(*this)};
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
