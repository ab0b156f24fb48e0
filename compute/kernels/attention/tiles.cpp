#include "compute/kernels/attention/tiles.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <ranges>

namespace vkvet {
namespace {

enum Stage { kSurvey, kAttend, kMerge };

std::uint64_t row_tiles(const Attention& problem, const Tuning& tile, std::uint32_t team) {
  return problem.batches * ceil_div(problem.n * team, tile.at("rows"));
}

std::uint64_t unsplit_groups(const Attention& problem, const Tuning& tile, std::uint32_t team) {
  const std::uint64_t column_tiles = ceil_div(problem.dv, size_or(tile, "columns", problem.dv));
  return row_tiles(problem, tile, team) * (problem.heads / team) * column_tiles;
}

// How many blocks of keys a workgroup takes, for about so many splits.
std::uint64_t blocks_in_split(const Attention& problem, const Tuning& tile, std::uint64_t splits) {
  const std::uint64_t fewest = ceil_div(problem.kv, Attention::kMostKeysInSplit);
  return ceil_div(ceil_div(problem.kv, tile.at("keys")), std::max(splits, fewest));
}

void specialise_tile(Program& program, const Attention& problem, const Tuning& tile) {
  program.specialise({{"D", problem.d},
                      {"DV", problem.dv},
                      {"ROWS", tile.at("rows")},
                      {"KEYS", tile.at("keys")},
                      {"COLUMNS", size_or(tile, "columns", problem.dv)}});
}

void add_merge(Plan& plan, const Attention& problem, std::size_t parts, std::uint64_t splits) {
  constexpr std::uint32_t kLanes = 128;
  constexpr std::uint32_t kBytesInLane = 24;
  const std::uint64_t slices = std::min<std::uint64_t>(std::bit_ceil(ceil_div(splits, 4)), 16);
  Program program{.shader = "attention/merge", .lanes = kLanes, .shared_bytes = kLanes * kBytesInLane};
  program.specialise({{"SLICES", slices}});
  plan.add({.program = program,
            .slices = {parts, plan.add(problem.whole_output())},
            .arguments = words(problem.output.elements / problem.dv, problem.dv / 4, splits),
            .groups = ceil_div(problem.output.elements / 4, kLanes / slices),
            .stage = kMerge});
}

}  // namespace

Plan attention_plan(const Attention& problem, Program program, const Tuning& tuning, std::uint32_t team) {
  specialise_tile(program, problem, tuning);
  const std::uint64_t blocks = ceil_div(problem.kv, tuning.at("keys"));
  const std::uint64_t split_blocks = blocks_in_split(problem, tuning, tuning.at("splits"));
  const std::uint64_t splits = ceil_div(blocks, split_blocks);
  const bool surveyed = problem.is_masked() && problem.n >= kManyQueries;
  const auto scale = static_cast<float>(std::numbers::log2e / std::sqrt(problem.d));
  const auto arguments =
      words(problem.n, problem.kv, team, problem.heads / team, problem.batches, problem.sharing() / team, splits,
            split_blocks, problem.is_masked(), surveyed, problem.has_sinks, std::bit_cast<std::uint32_t>(scale));

  Plan plan{.tiling = {.m = size_or(tuning, "columns", problem.dv),
                       .n = tuning.at("rows"),
                       .k = tuning.at("keys"),
                       .lanes = program.lanes,
                       .dispatches = surveyed ? 2U : 1U},
            .most_splits = blocks};
  const auto input = [&](std::size_t index) { return plan.add(problem.whole_input(index)); };
  // A binding that will not be read still needs a buffer.
  const std::size_t mask = input(problem.is_masked() ? Attention::kMask : Attention::kKeys);
  const std::size_t sinks = problem.has_sinks ? input(problem.sinks_input()) : mask;
  std::size_t kinds = mask;
  if (surveyed) {
    const std::uint64_t mask_blocks = row_tiles(problem, tuning, team) * blocks;
    kinds = plan.add_scratch(mask_blocks * 4);
    Program survey{.shader = "attention/survey", .lanes = 64, .shared_bytes = 4};
    specialise_tile(survey, problem, tuning);
    plan.add(
        {.program = survey, .slices = {mask, kinds}, .arguments = arguments, .groups = mask_blocks, .stage = kSurvey});
  }
  // Each split has its results, and then each row's top score and total weight.
  const std::uint64_t split_bytes = problem.output.bytes() + problem.output.elements / problem.dv * 8;
  const std::size_t result = splits > 1 ? plan.add_scratch(splits * split_bytes) : plan.add(problem.whole_output());
  plan.add({.program = std::move(program),
            .slices = {mask, kinds, input(Attention::kQueries), input(Attention::kKeys), input(Attention::kValues),
                       result, sinks},
            .arguments = arguments,
            .groups = unsplit_groups(problem, tuning, team) * splits,
            .stage = kAttend});
  if (splits > 1) {
    add_merge(plan, problem, result, splits);
  }
  return plan;
}

std::vector<Tuning> attention_tunings(const Attention& problem, const Capabilities& capabilities,
                                      std::vector<Tuning> tiles, std::uint32_t team, std::uint64_t lanes_each) {
  // Tiles that would be mostly empty go last.
  std::ranges::stable_sort(
      tiles, {}, [&](const Tuning& tile) { return std::max(tile.at("rows"), std::bit_ceil(problem.n * team)); });
  std::vector<Tuning> all;
  const auto add = [&](Tuning tile, std::uint64_t lanes) {
    const std::uint64_t filling =
        processors_of(capabilities) * lanes / (unsplit_groups(problem, tile, team) * tile.at("lanes"));
    const std::uint64_t blocks = ceil_div(problem.kv, tile.at("keys"));
    tile["splits"] = static_cast<std::uint32_t>(ceil_div(blocks, blocks_in_split(problem, tile, filling)));
    if (std::ranges::count(all, tile) == 0) {
      all.push_back(std::move(tile));
    }
  };
  for (const Tuning& tile : tiles) {
    add(tile, lanes_each);
  }
  for (const Tuning& tile : tiles | std::views::take(2)) {
    add(tile, 2 * lanes_each);
  }
  return all;
}

}  // namespace vkvet
