#include "compute/kernels/attention/tiles.hpp"
#include "compute/kernels/common/register_file.hpp"

namespace vkvet {
namespace {

Tuning tile_of(std::uint32_t lanes, std::uint32_t rows, std::uint32_t keys) {
  return {{"lanes", lanes}, {"rows", rows}, {"keys", keys}};
}

Variant portable(const Attention& problem, const Capabilities& capabilities) {
  const std::uint32_t quads = problem.dv / 4;
  const auto plan = [&problem, quads](const Tuning& tuning) {
    constexpr std::uint32_t kPartsOfRow = 8;  // As in scalar.comp, and so is this:
    constexpr std::uint32_t kKeysAtOnce = 8;
    const std::uint32_t keys = tuning.at("keys");
    Program program{.shader = "attention/scalar",
                    .lanes = tuning.at("lanes"),
                    .shared_bytes = tuning.at("rows") * (problem.d + keys + kPartsOfRow) * 4};
    program.specialise({{"SLICES", std::min(program.lanes / quads, keys / kKeysAtOnce)}});
    return attention_plan(problem, program, tuning, problem.sharing());
  };
  // Every quad of a row of v needs a lane.
  const std::uint32_t lanes = quads <= 128 ? 128 : 256;
  std::vector tiles{tile_of(lanes, 8, lanes), tile_of(lanes, 4, lanes)};
  if (!small_register_file(capabilities)) {
    tiles.insert(tiles.begin(), tile_of(lanes, 16, lanes));
  }
  if (quads <= 64) {
    tiles.push_back(tile_of(64, 4, 64));
  }
  return {.name = "portable",
          .plan = plan,
          .tunings = attention_tunings(problem, capabilities, tiles, problem.sharing(), 4 * kCooperativeLanes),
          .checked_on = Data::Kind::kExact};
}

bool suits_workgroup(const Attention& problem, const Capabilities& capabilities, const Tuning& tile) {
  constexpr std::uint32_t kMostSumsInLane = 144;
  const auto has_product = [&](std::uint64_t n, std::uint64_t k) {
    return has_workgroup_shape(capabilities, {.m = tile.at("rows"),
                                              .n = static_cast<std::uint32_t>(n),
                                              .k = static_cast<std::uint32_t>(k),
                                              .a = "f16",
                                              .c = "f32",
                                              .invocations = tile.at("lanes")});
  };
  const std::uint32_t keys = tile.at("keys");
  const std::uint64_t padded_dv = round_up(problem.dv, 16);
  return has_product(keys, round_up(problem.d, 16)) && has_product(padded_dv, keys) &&
         tile.at("rows") * (padded_dv + keys) <= kMostSumsInLane * tile.at("lanes");
}

Variant on_workgroups(const Attention& problem, const Capabilities& capabilities) {
  Variant variant{.name = "coopmat2",
                  .features = {"coopmat", "fp16", "coopmat2"},
                  .checked_on = Data::Kind::kExact,
                  .reduced_precision = true};
  const SubgroupChoice subgroup = subgroup_choices(capabilities)[0];
  subgroup.apply_to(variant, capabilities);
  for (const char* needed :
       {"cooperativeMatrixReductions", "cooperativeMatrixConversions", "cooperativeMatrixPerElementOperations"}) {
    if (!capabilities.has(needed)) {
      variant.unsupported = formatted("the driver does not advertise {}", needed);
    }
  }
  std::vector tiles{tile_of(128, 64, 64), tile_of(256, 128, 64), tile_of(128, 64, 32), tile_of(128, 32, 64)};
  if (problem.dv > 256) {
    tiles = {tile_of(256, 32, 32), tile_of(256, 64, 32), tile_of(128, 32, 32)};
  }
  std::erase_if(tiles, [&](const Tuning& tile) { return !suits_workgroup(problem, capabilities, tile); });
  // The rows of a single head can load their mask as a matrix.
  const std::uint32_t team = problem.n >= kManyQueries ? 1 : problem.sharing();
  variant.tunings = attention_tunings(problem, capabilities, tiles, team, kCooperativeLanes);
  variant.plan = [=, &problem](const Tuning& tuning) {
    const bool pads_rows = problem.d % 16 != 0 || problem.dv % 16 != 0;
    const bool has_partial_tiles =
        problem.kv % tuning.at("keys") != 0 || (team == 1 && problem.n % tuning.at("rows") != 0);
    Program program{.shader = "attention/coopmat2", .lanes = tuning.at("lanes")};
    program.specialise({{"CLAMP", pads_rows || has_partial_tiles}});
    subgroup.apply_to(program);
    return attention_plan(problem, program, tuning, team);
  };
  return variant;
}

}  // namespace

std::vector<Variant> Attention::variants(const Capabilities& capabilities) const {
  std::vector<Variant> all{portable(*this, capabilities)};
  std::ranges::move(subgroup_attention_variants(*this, capabilities), std::back_inserter(all));
  all.push_back(on_workgroups(*this, capabilities));
  return all;
}

}  // namespace vkvet
