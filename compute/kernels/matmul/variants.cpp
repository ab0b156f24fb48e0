#include <bit>

#include "compute/kernels/matmul/product_plan.hpp"
#include "compute/kernels/subgroups.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

// Beyond this many columns a mat-vec would read a too often to be worth timing.
constexpr std::uint64_t kMostMatvecColumns = 16;

Variant portable(const Matmul& problem, const Capabilities& capabilities) {
  const auto tile = [](std::uint32_t m, std::uint32_t n, std::uint32_t quads_m, std::uint32_t quads_n) {
    return tile_tuning(m, n, 16, {{"quads_m", quads_m}, {"quads_n", quads_n}});
  };
  const auto plan = [&](const Tuning& tuning) {
    const std::uint32_t m = tuning.at("tile_m");
    const std::uint32_t n = tuning.at("tile_n");
    return product_plan(problem, capabilities, {},
                        {.shader = formatted("matmul/tiles.{}.{}", problem.types[0], problem.types[1]),
                         .lanes = m * n / (16 * tuning.at("quads_m") * tuning.at("quads_n")),
                         .constants = {tuning.at("quads_m"), tuning.at("quads_n")},
                         .shared_bytes = tuning.at("tile_k") * (m + n + 4) * 4},
                        tuning);
  };
  return {
      .name = "portable",
      .plan = plan,
      .tunings = ranked_tunings(problem, capabilities,
                                {tile(128, 128, 2, 2), tile(128, 64, 2, 2), tile(64, 64, 2, 1), tile(64, 16, 1, 1)}),
      .checked_on = Data::Kind::kExact};
}

std::vector<Tuning> matvec_tunings(const Matmul& problem, const Capabilities& capabilities) {
  const std::uint32_t columns = matvec_columns(problem);
  const auto most_lanes = static_cast<std::uint32_t>(std::max<std::uint64_t>(std::bit_ceil(problem.k / 8), 32));
  std::vector<Tuning> all;
  if (const auto lanes = narrow_subgroup(capabilities)) {
    all.push_back(tile_tuning(std::max(8 / columns, 2U), columns, 8, {{"lanes", *lanes}}));
  }
  // More columns make b dearer to read, so more rows share it. Few, long rows then need many lanes to fill a device.
  using Sizes = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
  for (const auto& [lanes, rows] :
       columns == 1 ? Sizes{{256, 2}, {128, 2}, {128, 4}, {64, 2}, {32, 4}, {64, 4}}
                    : Sizes{{64, 4}, {32, 8}, {64, 8}, {128, 2}, {128, 4}, {32, 2}, {256, 4}, {256, 8}}) {
    const Tuning tuning = tile_tuning(rows, columns, 8, {{"lanes", std::min(lanes, most_lanes)}});
    if (std::ranges::find(all, tuning) == all.end()) {
      all.push_back(tuning);
    }
  }
  return all;
}

Variant matvec(const Matmul& problem, const Capabilities& capabilities, bool subgroups) {
  const auto plan = [&problem, &capabilities, subgroups](const Tuning& tuning) {
    return product_plan(problem, capabilities, {},
                        {.shader = formatted("matmul/matvec.{}.{}.{}", problem.types[0], problem.types[1],
                                             subgroups ? "subgroup" : "shared"),
                         .lanes = tuning.at("lanes"),
                         .constants = words(problem.k % 8 == 0),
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

std::vector<Variant> Matmul::variants(const Capabilities& capabilities) const {
  std::vector<Variant> all{portable(*this, capabilities)};
  const auto add = [&](std::vector<Variant> more) { std::ranges::move(more, std::back_inserter(all)); };
  if (rows_per_matrix() <= kMostMatvecColumns) {
    add(blocks != nullptr ? quantised_matvec_variants(*this, capabilities)
                          : std::vector{matvec(*this, capabilities, false), matvec(*this, capabilities, true)});
  }
  // A single column would leave most of a matrix idle, so runtimes never send one there.
  if (n > 1) {
    add(cooperative_variants(*this, capabilities));
  }
  if (n > 1 && blocks != nullptr) {
    add(integer_variants(*this, capabilities));
  }
  return all;
}

}  // namespace vkvet
