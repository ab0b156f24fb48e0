#include <bit>
#include <cmath>
#include <numbers>
#include <ranges>

#include "compute/kernels/attention/attention.hpp"
#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {
namespace {

enum Stage { kSurvey, kAttend, kMerge };

// How many lanes of a cooperative shader a processor has registers for.
constexpr std::uint64_t kCooperativeLanes = 256;
// With fewer queries, reading the whole mask costs less than a dispatch to survey it.
constexpr std::uint32_t kManyQueries = 32;

struct Tile {
  std::uint32_t lanes;
  std::uint32_t rows;
  std::uint32_t keys;
  std::uint32_t team;  // How many heads its rows come from.
};

Tile tile_of(const Tuning& tuning) {
  return {tuning.at("lanes"), tuning.at("rows"), tuning.at("keys"), tuning.at("team")};
}

std::uint64_t row_tiles(const Attention& problem, const Tile& tile) {
  return problem.batches * ceil_div(problem.n * tile.team, tile.rows);
}

std::uint64_t unsplit_groups(const Attention& problem, const Tile& tile) {
  return row_tiles(problem, tile) * (problem.heads / tile.team);
}

void add_merge(Plan& plan, const Attention& problem, std::size_t parts, std::uint64_t splits) {
  constexpr std::uint32_t kLanes = 128;
  const std::uint64_t slices = std::min<std::uint64_t>(std::bit_ceil(ceil_div(splits, 4)), 16);
  plan.add({{"attention/merge", kLanes, words(slices), kLanes * 24},
            {parts, plan.add(problem.whole_output())},
            words(problem.output.elements / problem.d, problem.d / 4, splits),
            ceil_div(problem.output.elements / 4, kLanes / slices),
            kMerge});
}

// The program's constants follow the tile's three, which are added here.
Plan attention_plan(const Attention& problem, Program program, const Tuning& tuning) {
  const Tile tile = tile_of(tuning);
  const std::vector<std::uint32_t> sizes{problem.d, tile.rows, tile.keys};
  program.constants.insert(program.constants.begin(), sizes.begin(), sizes.end());
  const std::uint64_t blocks = ceil_div(problem.kv, tile.keys);
  const std::uint64_t split_blocks = ceil_div(blocks, tuning.at("splits"));
  const std::uint64_t splits = ceil_div(blocks, split_blocks);
  const bool masked = problem.mask != "none";
  const bool surveyed = masked && problem.n >= kManyQueries;
  const auto scale = static_cast<float>(std::numbers::log2e / std::sqrt(problem.d));
  const auto arguments =
      words(problem.n, problem.kv, tile.team, problem.heads / tile.team, problem.batches, problem.sharing() / tile.team,
            splits, split_blocks, masked, surveyed, std::bit_cast<std::uint32_t>(scale));

  Plan plan;
  const auto input = [&](std::size_t index) { return plan.add(problem.whole_input(index)); };
  // A binding that will not be read still needs a buffer.
  const std::size_t mask = input(masked ? Attention::kMask : Attention::kKeys);
  const std::size_t kinds = surveyed ? plan.add_scratch(row_tiles(problem, tile) * blocks * 4) : mask;
  if (surveyed) {
    plan.add(
        {{"attention/survey", 64, sizes, 4}, {mask, kinds}, arguments, row_tiles(problem, tile) * blocks, kSurvey});
  }
  const std::uint64_t part_bytes = problem.output.bytes() + problem.output.elements / problem.d * 8;
  const std::size_t result = splits > 1 ? plan.add_scratch(splits * part_bytes) : plan.add(problem.whole_output());
  plan.add({std::move(program),
            {mask, kinds, input(Attention::kQueries), input(Attention::kKeys), input(Attention::kValues), result},
            arguments,
            unsplit_groups(problem, tile) * splits,
            kAttend});
  if (splits > 1) {
    add_merge(plan, problem, result, splits);
  }
  return plan;
}

// With as many splits of the keys as give each processor this many lanes.
Tuning tuning_for(const Attention& problem, const Capabilities& capabilities, const Tile& tile,
                  std::uint64_t lanes_each) {
  // Only some drivers tell how many processors there are. The search corrects a wrong guess.
  const std::uint64_t processors = capabilities.limit("shaderSMCount").value_or(32);
  const std::uint64_t blocks = ceil_div(problem.kv, tile.keys);
  const std::uint64_t filling = processors * lanes_each / (unsplit_groups(problem, tile) * tile.lanes);
  const std::uint64_t wanted = std::clamp(filling, ceil_div(problem.kv, Attention::kMostKeysInSplit), blocks);
  const auto splits = static_cast<std::uint32_t>(ceil_div(blocks, ceil_div(blocks, wanted)));
  return {{"lanes", tile.lanes}, {"rows", tile.rows}, {"keys", tile.keys}, {"team", tile.team}, {"splits", splits}};
}

// Tiles that would be mostly empty go last. The first two are also tried with more splits.
std::vector<Tuning> tunings(const Attention& problem, const Capabilities& capabilities, std::vector<Tile> tiles,
                            std::uint64_t lanes_each) {
  std::ranges::stable_sort(tiles, {},
                           [&](const Tile& tile) { return std::max(tile.rows, std::bit_ceil(problem.n * tile.team)); });
  std::vector<Tuning> all;
  for (const auto& [count, lanes] : {std::pair{tiles.size(), lanes_each}, {2, 2 * lanes_each}}) {
    for (const Tile& tile : tiles | std::views::take(count)) {
      if (const Tuning tuning = tuning_for(problem, capabilities, tile, lanes); std::ranges::count(all, tuning) == 0) {
        all.push_back(tuning);
      }
    }
  }
  return all;
}

Variant portable(const Attention& problem, const Capabilities& capabilities) {
  const auto plan = [&problem](const Tuning& tuning) {
    const Tile tile = tile_of(tuning);
    const std::uint32_t slices = std::min(tile.lanes / (problem.d / 4), tile.keys / 8);
    return attention_plan(
        problem, {"attention/scalar", tile.lanes, {slices}, tile.rows * (problem.d + tile.keys + 8) * 4}, tuning);
  };
  const std::uint32_t team = problem.sharing();
  const std::vector<Tile> tiles{{128, 16, 128, team}, {128, 8, 128, team}, {128, 4, 128, team}, {64, 4, 64, team}};
  return {.name = "portable",
          .plan = plan,
          .tunings = tunings(problem, capabilities, tiles, 4 * kCooperativeLanes),
          .checked_on = Data::Kind::kExact};
}

Variant cooperative(std::string name, std::string other_feature) {
  return {.name = std::move(name),
          .features = {"coopmat", "fp16", std::move(other_feature)},
          .checked_on = Data::Kind::kExact,
          .reduced_precision = true};
}

// The largest shape that sums in f32, and also exists with f16 sums, which is how weights and biases are held.
std::optional<CoopmatShape> subgroup_shape(const Capabilities& capabilities) {
  const auto suits = [](std::uint32_t size) { return size == 8 || size == 16; };
  const std::vector<CoopmatShape> halves = subgroup_shapes(capabilities, "f16", "f16");
  for (const CoopmatShape& shape : subgroup_shapes(capabilities, "f16", "f32")) {
    const auto same = [&](const CoopmatShape& other) { return other.m == shape.m && other.n == shape.n; };
    if (suits(shape.m) && suits(shape.n) && suits(shape.k) && std::ranges::any_of(halves, same)) {
      return shape;
    }
  }
  return std::nullopt;
}

Variant on_subgroups(const Attention& problem, const Capabilities& capabilities, const SubgroupChoice& subgroup) {
  Variant variant = cooperative("coopmat", "subgroup_ballot");
  subgroup.apply_to(variant, capabilities);
  const std::optional<CoopmatShape> shape = subgroup_shape(capabilities);
  if (!shape) {
    variant.unsupported = "no advertised shape with sides of 8 or 16 multiplies f16 into both f16 and f32";
    return variant;
  }
  // A block of a large head leaves less room in registers and in shared memory.
  using Sizes = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
  std::vector<Tile> tiles;
  for (const auto& [subgroups, keys] :
       problem.d <= 128 ? Sizes{{4, 64}, {8, 64}, {2, 32}, {2, 64}} : Sizes{{8, 32}, {4, 32}, {2, 32}}) {
    tiles.push_back({subgroups * subgroup.size, subgroups * shape->m, keys, problem.sharing()});
  }
  variant.tunings = tunings(problem, capabilities, tiles, kCooperativeLanes);
  const std::uint64_t most_shared = capabilities.limit("maxComputeSharedMemorySize").value_or(0);
  const std::string_view form = shape->k == 16 ? "unrolled" : "compact";
  variant.plan = [=, &problem](const Tuning& tuning) {
    const Tile tile = tile_of(tuning);
    const auto block_bytes = static_cast<std::uint32_t>(tile.keys * (round_up(problem.d, 16) * 2 + 16));
    const std::uint32_t desk_bytes = tile.rows * 80;
    const std::uint32_t buffers = 2 * block_bytes + desk_bytes <= most_shared ? 2 : 1;
    Program program{.shader = formatted("attention/coopmat.{}", form),
                    .lanes = tile.lanes,
                    .constants = {shape->m, shape->n, shape->k, subgroup.size, buffers},
                    .shared_bytes = buffers * block_bytes + desk_bytes};
    subgroup.apply_to(program);
    return attention_plan(problem, program, tuning);
  };
  return variant;
}

Variant on_workgroups(const Attention& problem, const Capabilities& capabilities, const SubgroupChoice& subgroup) {
  const auto padded = static_cast<std::uint32_t>(round_up(problem.d, 16));
  // The rows of a single head can load their mask as a matrix.
  const std::uint32_t team = problem.n >= kManyQueries ? 1 : problem.sharing();
  std::vector<Tile> tiles{{128, 64, 64, team}, {256, 128, 64, team}, {128, 64, 32, team}, {128, 32, 64, team}};
  std::erase_if(tiles, [&](const Tile& tile) {
    const auto has = [&](std::uint32_t n, std::uint32_t k) {
      return has_workgroup_shape(capabilities,
                                 {.m = tile.rows, .n = n, .k = k, .a = "f16", .c = "f32", .invocations = tile.lanes});
    };
    const bool fits_registers = tile.rows * (padded + tile.keys) <= 144 * tile.lanes;
    return !has(tile.keys, padded) || !has(padded, tile.keys) || !fits_registers;
  });
  Variant variant = cooperative("coopmat2", "coopmat2");
  subgroup.apply_to(variant, capabilities);
  for (const char* needed :
       {"cooperativeMatrixReductions", "cooperativeMatrixConversions", "cooperativeMatrixPerElementOperations"}) {
    if (!capabilities.has(needed)) {
      variant.unsupported = formatted("the driver does not advertise {}", needed);
    }
  }
  variant.tunings = tunings(problem, capabilities, tiles, kCooperativeLanes);
  variant.plan = [=, &problem](const Tuning& tuning) {
    const bool clamps =
        padded != problem.d || problem.kv % tuning.at("keys") != 0 || (team == 1 && problem.n % tuning.at("rows") != 0);
    Program program{"attention/coopmat2", tuning.at("lanes"), words(padded, clamps)};
    subgroup.apply_to(program);
    return attention_plan(problem, program, tuning);
  };
  return variant;
}

}  // namespace

std::vector<Variant> Attention::variants(const Capabilities& capabilities) const {
  std::vector<Variant> all{portable(*this, capabilities)};
  const std::vector<SubgroupChoice> subgroups = subgroup_choices(capabilities);
  for (const SubgroupChoice& subgroup : subgroups) {
    all.push_back(on_subgroups(*this, capabilities, subgroup));
  }
  all.push_back(on_workgroups(*this, capabilities, subgroups[0]));
  return all;
}

}  // namespace vkvet
