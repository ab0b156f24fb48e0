#include "compute/kernels/attention/shared_scores/tunings.hpp"

#include "compute/kernels/common/register_file.hpp"

namespace vkvet {
namespace {

constexpr const char* kSharedScores = "shared_scores";

constexpr std::uint32_t kKeys = 64;
constexpr std::uint64_t kMostStagedColumns = 2 * kKeys;

struct Layout {
  std::uint32_t rows = 0;
  std::uint32_t bands = 1;
  std::uint32_t columns = 0;  // At most. A multiple of kKeys.
};

// More rows read k and v less often, and more columns compute the scores less often.
constexpr Layout kLayouts[] = {{.rows = 32, .bands = 2, .columns = 256}, {.rows = 32, .bands = 2, .columns = 128},
                               {.rows = 16, .bands = 1, .columns = 256}, {.rows = 16, .bands = 1, .columns = 128},
                               {.rows = 8, .bands = 1, .columns = 256},  {.rows = 8, .bands = 1, .columns = 128}};

std::vector<Tuning> tiles_for(const Attention& problem, const CoopmatShape& shape, std::uint32_t subgroup_size) {
  std::vector<Tuning> tiles;
  for (const Layout& layout : kLayouts) {
    const std::uint32_t rows_in_subgroup = layout.bands * shape.m;
    if (layout.rows % rows_in_subgroup != 0) {
      continue;
    }
    const std::uint32_t subgroups = layout.rows / rows_in_subgroup * (kKeys / shape.n);
    Tuning& tile = tiles.emplace_back(Tuning{{kSharedScores, 1},
                                             {"lanes", subgroups * subgroup_size},
                                             {"rows", layout.rows},
                                             {"keys", kKeys},
                                             {"bands", layout.bands}});
    if (layout.columns < problem.dv) {
      tile["columns"] = layout.columns;
    }
  }
  return tiles;
}

Program program_for(const Attention& problem, const CoopmatShape& shape, const SubgroupChoice& subgroup,
                    const Tuning& tuning) {
  constexpr std::uint64_t kPaddingBytes = 16;
  constexpr std::uint64_t kBytesOfAPart = 12;  // Two tops and a total, for eight keys.
  const std::uint64_t padded_d = round_up(problem.d, 16);
  const std::uint64_t staged_columns = std::min(padded_d, kMostStagedColumns);
  const std::uint64_t staged_bytes = (kKeys + 8) * (staged_columns * 2 + kPaddingBytes);
  const std::uint64_t query_bytes = padded_d * 2 + kPaddingBytes;
  const std::uint64_t score_bytes = kKeys * 4 + kPaddingBytes;
  const std::uint64_t weight_bytes = kKeys * 2 + kPaddingBytes;
  const std::uint64_t row_bytes = query_bytes + score_bytes + weight_bytes + shape.n * 4 + kKeys / 8 * kBytesOfAPart;

  Program program{.shader = "attention/shared_scores/coopmat",
                  .lanes = tuning.at("lanes"),
                  .shared_bytes = static_cast<std::uint32_t>(staged_bytes + tuning.at("rows") * row_bytes)};
  program.specialise({{"SHAPE_M", shape.m},
                      {"SHAPE_N", shape.n},
                      {"SHAPE_K", shape.k},
                      {"BANDS", tuning.at("bands")},
                      {"STAGED_COLUMNS", staged_columns}});
  subgroup.apply_to(program);
  return program;
}

}  // namespace

void add_shared_score_tunings(Variant& variant, const Attention& problem, const Capabilities& capabilities,
                              const CoopmatShape& shape, const SubgroupChoice& subgroup) {
  if (small_register_file(capabilities)) {
    variant.tunings.clear();
  } else if (!has_two_wave_sizes(capabilities)) {
    return;
  }
  const std::vector<Tuning> tiles = tiles_for(problem, shape, subgroup.size);
  std::ranges::move(attention_tunings(problem, capabilities, tiles, problem.sharing(), kCooperativeLanes),
                    std::back_inserter(variant.tunings));
  variant.plan = [plan_others = variant.plan, &problem, shape, subgroup](const Tuning& tuning) {
    if (!tuning.contains(kSharedScores)) {
      return plan_others(tuning);
    }
    return attention_plan(problem, program_for(problem, shape, subgroup, tuning), tuning, problem.sharing());
  };
}

}  // namespace vkvet
