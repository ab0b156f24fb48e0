#include "compute/kernels/matmul/matvec/matvec.hpp"

#include <bit>

#include "base/text/text.hpp"
#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kMostColumns = 8;
// More leave a lane too few registers.
constexpr std::uint32_t kMostSums = 64;
// Workgroups come in multiples of this, unless they are a single narrow subgroup.
constexpr std::uint64_t kLaneUnit = 32;

// In multiplications on one processor. More rows share the cost of loading b, but take registers, and the workgroups
// that find none wait for memory in a wave of their own. The weights were fitted to the times of every tuning of 84
// products on one GPU.
std::uint64_t estimate(const Matmul& problem, std::uint64_t processors, const Tuning& tuning) {
  constexpr std::uint64_t kRegisters = 1 << 16;
  constexpr std::uint64_t kWait = 120'000;
  const std::uint64_t rows = tuning.at("tile_m");
  const std::uint64_t columns = tuning.at("tile_n");
  const std::uint64_t width = tuning.at("tile_k");
  const std::uint64_t lanes = tuning.at("lanes");
  const std::uint64_t sums = rows * columns;
  const std::uint64_t groups =
      ceil_div(ceil_div(problem.output.elements, rows * std::min(columns, problem.n)), processors);
  const std::uint64_t registers = 18 + sums * 3 / 2 + (rows + columns) * width;
  const std::uint64_t waves = ceil_div(groups, std::max<std::uint64_t>(kRegisters / registers / lanes, 1));
  const std::uint64_t steps = ceil_div(problem.k, lanes * width);
  return groups * lanes * (steps * width * (2 * rows + 3 * columns + sums) + 2 * sums) + waves * (steps + 1) * kWait;
}

std::vector<Tuning> matvec_tunings(const Matmul& problem, const Capabilities& capabilities) {
  std::vector<std::uint32_t> widths{8, 4};
  std::erase_if(widths, [&](std::uint32_t width) { return problem.k % width != 0; });
  if (widths.empty()) {
    widths = {1};
  }
  std::multimap<std::uint64_t, Tuning> ranked;
  for (const std::uint32_t width : widths) {
    for (const std::uint32_t lanes : {32, 64, 128, 256}) {
      for (const std::uint32_t rows : {2, 4, 6, 8}) {
        if (rows > kMostRowsInFewRegisters && small_register_file(capabilities)) {
          continue;
        }
        const Tuning tuning = matvec_tuning(rows, lanes, width);
        ranked.emplace(estimate(problem, processors_of(capabilities), fitted_matvec(problem, tuning)), tuning);
      }
    }
  }
  std::vector<Tuning> all;
  if (const auto lanes = narrow_subgroup(capabilities)) {
    all.push_back(matvec_tuning(8, *lanes, widths.front()));
  }
  for (const auto& [time, tuning] : ranked) {
    all.push_back(tuning);
  }
  return all;
}

Variant matvec(const Matmul& problem, const Capabilities& capabilities, bool subgroups) {
  const Program program{.shader = formatted("matmul/matvec/matvec.{}.{}.{}", problem.types[0], problem.types[1],
                                            subgroups ? "subgroup" : "shared")};
  return {.name = subgroups ? "matvec_subgroup" : "matvec",
          .features = subgroups ? std::vector<std::string>{"subgroup_arithmetic"} : std::vector<std::string>{},
          .plan = [&problem, &capabilities,
                   program](const Tuning& tuning) { return matvec_plan(problem, capabilities, {}, program, tuning); },
          .tunings = matvec_tunings(problem, capabilities),
          .checked_on = Data::Kind::kExact};
}

}  // namespace

std::vector<Variant> matvec_variants(const Matmul& problem, const Capabilities& capabilities) {
  return {matvec(problem, capabilities, false), matvec(problem, capabilities, true)};
}

Tuning matvec_tuning(std::uint32_t rows, std::uint32_t lanes, std::uint32_t tile_k, Tuning more) {
  more["lanes"] = lanes;
  return tile_tuning(rows, kMostColumns, tile_k, std::move(more));
}

Tuning fitted_matvec(const Matmul& problem, Tuning tuning) {
  // Each pair of a token and an expert is a batch of its own.
  const std::uint64_t columns = problem.routing ? 1 : std::min<std::uint64_t>(std::bit_ceil(problem.n), kMostColumns);
  tuning["tile_n"] = static_cast<std::uint32_t>(columns);
  tuning["splits"] = 1;
  // A narrow subgroup has few registers, and as many sums suit it at any width.
  const std::uint32_t most_sums = tuning.at("lanes") < kLaneUnit ? tuning.at("tile_m") : kMostSums;
  tuning["tile_m"] = std::min(tuning.at("tile_m"), std::max(most_sums / tuning.at("tile_n"), 2U));

  // The fewest lanes that need no more turns along a row.
  const std::uint64_t most_lanes = tuning.at("lanes");
  const std::uint64_t pieces = ceil_div(problem.k, tuning.at("tile_k"));
  const std::uint64_t turns = ceil_div(pieces, most_lanes);
  tuning["lanes"] = static_cast<std::uint32_t>(std::min(round_up(ceil_div(pieces, turns), kLaneUnit), most_lanes));
  return tuning;
}

Plan matvec_plan(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                 const Tuning& tuning) {
  constexpr std::uint32_t kRowPadding = 8;  // As in row_sums.glsl.
  const Tuning fitted = fitted_matvec(problem, tuning);
  program.lanes = fitted.at("lanes");
  program.shared_bytes = fitted.at("tile_m") * fitted.at("tile_n") * (program.lanes + kRowPadding) * 4;
  Plan plan = product_plan(problem, capabilities, operands, std::move(program), fitted);
  // The lanes follow k, so it is padded only to their unit.
  plan.tiling.k = fitted.at("tile_k") * std::min<std::uint32_t>(fitted.at("lanes"), kLaneUnit);
  plan.tiling.k_multiple = problem.blocks != nullptr ? 1 : fitted.at("tile_k");
  plan.most_splits = 1;
  return plan;
}

}  // namespace vkvet
