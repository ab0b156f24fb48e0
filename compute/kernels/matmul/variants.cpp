#include "base/text/text.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/matvec/matvec.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// Beyond this many columns a mat-vec would read a too often to be worth timing.
constexpr std::uint64_t kMostMatvecColumns = 16;

// These tiles wait for memory at each short step, so it takes this many times as many lanes to keep a GPU busy.
constexpr std::uint32_t kScalarLanesForOne = 8;

Variant portable(const Matmul& problem, const Capabilities& capabilities) {
  const auto tile = [](std::uint32_t m, std::uint32_t n, std::uint32_t quads_m, std::uint32_t quads_n) {
    return tile_tuning(m, n, 16, {{"quads_m", quads_m}, {"quads_n", quads_n}});
  };
  const auto plan = [&](const Tuning& tuning) {
    const std::uint32_t m = tuning.at("tile_m");
    const std::uint32_t n = tuning.at("tile_n");
    Program program{.shader = formatted("matmul/portable/tiles.{}.{}", problem.types[0], problem.types[1]),
                    .lanes = m * n / (16 * tuning.at("quads_m") * tuning.at("quads_n")),
                    .shared_bytes = tuning.at("tile_k") * (m + n + 4) * 4};
    program.specialise({{"QUADS_M", tuning.at("quads_m")}, {"QUADS_N", tuning.at("quads_n")}});
    Plan tiled = product_plan(problem, capabilities, {}, program, tuning);
    tiled.tiling.lanes /= narrow_subgroup(capabilities) ? 1 : kScalarLanesForOne;
    return tiled;
  };
  std::vector tiles{tile(128, 128, 2, 2), tile(128, 64, 2, 2), tile(64, 64, 2, 1), tile(64, 16, 1, 1)};
  if (narrow_subgroup(capabilities)) {
    // All lanes of this one read the same elements of b, which a CPU then loads once.
    tiles.insert(tiles.begin(), tile(64, 16, 1, 4));
  }
  return {.name = "portable",
          .plan = plan,
          .tunings = ranked_tunings(problem, capabilities, tiles),
          .checked_on = Data::Kind::kExact};
}

}  // namespace

std::vector<Variant> Matmul::variants(const Capabilities& capabilities) const {
  std::vector<Variant> all{portable(*this, capabilities)};
  const auto add = [&](std::vector<Variant> more) { std::ranges::move(more, std::back_inserter(all)); };
  if (rows_per_matrix() <= kMostMatvecColumns) {
    add(blocks != nullptr ? block_matvec_variants(*this, capabilities) : matvec_variants(*this, capabilities));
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
