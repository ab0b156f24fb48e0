#include "compute/kernels/matmul/matvec/matvec.hpp"

#include <bit>

#include "base/text/text.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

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
    for (std::uint32_t lanes = 32; lanes <= 256 && (lanes == 32 || lanes / 2 < problem.k / width); lanes *= 2) {
      for (const std::uint32_t rows : {2, 4, 6, 8}) {
        const Tuning tuning = tile_tuning(rows, matvec_columns(problem), width, {{"lanes", lanes}});
        ranked.emplace(estimate(problem, processors_of(capabilities), tuning), tuning);
      }
    }
  }
  std::vector<Tuning> all = one_subgroup_matvec(problem, capabilities, widths.front());
  for (const auto& [time, tuning] : ranked) {
    all.push_back(tuning);
  }
  return all;
}

Variant matvec(const Matmul& problem, const Capabilities& capabilities, bool subgroups) {
  const auto plan = [&problem, &capabilities, subgroups](const Tuning& tuning) {
    return product_plan(problem, capabilities, {},
                        {.shader = formatted("matmul/matvec/matvec.{}.{}.{}", problem.types[0], problem.types[1],
                                             subgroups ? "subgroup" : "shared"),
                         .lanes = tuning.at("lanes"),
                         .shared_bytes = matvec_shared_bytes(tuning)},
                        tuning);
  };
  return {.name = subgroups ? "matvec_subgroup" : "matvec",
          .features = subgroups ? std::vector<std::string>{"subgroup_arithmetic"} : std::vector<std::string>{},
          .plan = plan,
          .tunings = matvec_tunings(problem, capabilities),
          .checked_on = Data::Kind::kExact};
}

}  // namespace

std::vector<Variant> matvec_variants(const Matmul& problem, const Capabilities& capabilities) {
  return {matvec(problem, capabilities, false), matvec(problem, capabilities, true)};
}

std::uint32_t matvec_columns(const Matmul& problem) {
  return problem.routing ? 1 : static_cast<std::uint32_t>(std::min<std::uint64_t>(std::bit_ceil(problem.n), 8));
}

std::uint32_t matvec_shared_bytes(const Tuning& tuning) {
  return tuning.at("tile_m") * tuning.at("tile_n") * (tuning.at("lanes") + 8) * 4;
}

std::vector<Tuning> one_subgroup_matvec(const Matmul& problem, const Capabilities& capabilities, std::uint32_t tile_k,
                                        Tuning more) {
  const auto lanes = narrow_subgroup(capabilities);
  if (!lanes) {
    return {};
  }
  const std::uint32_t columns = matvec_columns(problem);
  more["lanes"] = *lanes;
  return {tile_tuning(std::max(8 / columns, 2U), columns, tile_k, std::move(more))};
}

}  // namespace vkvet
