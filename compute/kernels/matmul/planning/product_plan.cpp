#include "compute/kernels/matmul/planning/product_plan.hpp"

#include <bit>

#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {
namespace {

class ProductPlanner {
 public:
  ProductPlanner(const Matmul& problem, OperandForms operands, Program program, const Tuning& tuning)
      : problem_(&problem), operands_(problem, operands, plan_), program_(std::move(program)), tuning_(&tuning) {}

  // Slices hold whole batches where one fits, and otherwise rows of one batch.
  Plan plan(std::uint64_t most_bytes) && {
    const std::uint64_t a_rows = std::max<std::uint64_t>(most_bytes / operands_.row_bytes(0), 1);
    const std::uint64_t b_rows =
        std::max<std::uint64_t>(most_bytes / std::max(operands_.row_bytes(1), problem_->m * 4), 1);
    const std::uint64_t together = std::max<std::uint64_t>(std::min(a_rows / problem_->m, b_rows / problem_->n), 1);
    for (const Interval batches : runs_of(problem_->batches, together)) {
      for (const Interval of_b : runs_of(problem_->n, whole_tiles(b_rows, problem_->n, tuning_->at("tile_n")))) {
        for (const Interval of_a : runs_of(problem_->m, whole_tiles(a_rows, problem_->m, tuning_->at("tile_m")))) {
          multiply(batches, of_a, of_b, most_bytes);
        }
      }
    }
    return std::move(plan_);
  }

 private:
  static std::uint64_t whole_tiles(std::uint64_t most, std::uint64_t rows, std::uint32_t tile) {
    // The same for every usual tile, so that tunings share their slices.
    const std::uint64_t unit = std::max(tile, 256U);
    return most >= rows || most < unit ? most : most / unit * unit;
  }

  void multiply(Interval batches, Interval of_a, Interval of_b, std::uint64_t most_bytes) {
    const std::uint64_t m = problem_->m;
    const std::uint64_t first_row = batches.first * problem_->n + of_b.first;
    const std::size_t a = operands_.prepared(0, {batches.first * m + of_a.first, batches.count * of_a.count});
    const std::size_t b = operands_.prepared(1, {first_row, batches.count * of_b.count});
    const Slice result = problem_->output_slice(first_row * m, batches.count * of_b.count * m);
    add_product(plan_, program_, *tuning_, {a, b, result, of_a, of_b.count, operands_.k(), batches.count}, most_bytes);
  }

  const Matmul* problem_;
  Plan plan_;
  OperandPlanner operands_;
  Program program_;
  const Tuning* tuning_;
};

std::uint64_t tiles_in(const Matmul& problem, const Tuning& tuning) {
  const std::uint64_t across = ceil_div(problem.m, tuning.at("tile_m")) * problem.matrices_used();
  const std::uint64_t rows = problem.rows_per_matrix();
  const std::uint64_t tile_n = tuning.at("tile_n");
  // Experts have unequal shares, and on average half of each one's last tile is empty.
  return problem.routing ? across * std::max(rows + tile_n / 2, tile_n) / tile_n : across * ceil_div(rows, tile_n);
}

// Each expert's rows are padded to whole tiles in memory, so a tile far wider than they are is not worth trying.
bool is_mostly_padding(const Matmul& problem, const Tuning& tile, const std::vector<Tuning>& all) {
  return problem.routing && tile.at("tile_n") > 3 * problem.rows_per_matrix() &&
         std::ranges::any_of(all, [&](const Tuning& other) { return other.at("tile_n") < tile.at("tile_n"); });
}

// The elements that a pass before the product converts, as far as that depends on the tuning.
std::uint64_t converted_elements(const Matmul& problem, const Tuning& tuning) {
  const bool of_a = problem.types[0] == "f32" && !tuning.contains("narrow_a");
  const bool of_b = (problem.types[1] == "f32" && !tuning.contains("narrow_b")) || tuning.contains("ahead");
  return ((of_a ? problem.m : 0) + (of_b ? problem.n : 0)) * problem.k * problem.batches;
}

// In multiplications on one processor. A tile pays for its loads as well as its area, and for a barrier at each step.
// A device runs its tiles in waves. Converting operands and adding up parts each cost a dispatch and a pass over
// memory. The weights were fitted to the times of every tuning of some dozens of products on one GPU.
double estimate(const Matmul& problem, std::uint64_t processors, const Tuning& tuning) {
  const std::uint64_t loads = tuning.at("tile_m") * (tuning.contains("narrow_a") ? 160 : 88) +
                              tuning.at("tile_n") * (tuning.contains("narrow_b") ? 120 : 88);
  const auto pass = [&](std::uint64_t cost) { return cost == 0 ? 0 : (8 << 20) + cost / processors; };
  const std::uint64_t splits = tuning.at("splits");
  const auto waves = static_cast<double>(ceil_div(tiles_in(problem, tuning) * splits, processors));
  const std::uint64_t step = tuning.at("tile_m") * tuning.at("tile_n") + loads + (128 << 10) / tuning.at("tile_k");
  const std::uint64_t passes =
      pass(245 * converted_elements(problem, tuning)) + pass(splits == 1 ? 0 : 465 * splits * problem.output.elements);
  const std::uint64_t depth = round_up(ceil_div(problem.k, splits), tuning.at("tile_k")) + 36;
  return waves * static_cast<double>(step * depth) + static_cast<double>(passes);
}

}  // namespace

Tuning tile_tuning(std::uint32_t tile_m, std::uint32_t tile_n, std::uint32_t tile_k, Tuning more) {
  more.insert({{"tile_m", tile_m}, {"tile_n", tile_n}, {"tile_k", tile_k}, {"splits", 1}});
  return more;
}

void add_product(Plan& plan, const Program& program, const Tuning& tuning, const ProductPart& part,
                 std::uint64_t most_bytes) {
  const auto& [a, b, result, of_a, rows_of_b, k, batches, batches_share_b] = part;
  const std::uint64_t m = result.count / (batches * rows_of_b);
  const std::size_t c = plan.add(result);
  const std::uint64_t room = of_a.count == m ? std::max<std::uint64_t>(most_bytes / result.bytes(), 1) : 1;
  const std::uint64_t split_k =
      round_up(ceil_div(k, std::min<std::uint64_t>(tuning.at("splits"), room)), tuning.at("tile_k"));
  const std::uint64_t splits = ceil_div(k, split_k);
  const std::size_t parts = splits > 1 ? plan.add_scratch(splits * result.bytes()) : c;
  const std::uint64_t tiles = ceil_div(of_a.count, tuning.at("tile_m")) * ceil_div(rows_of_b, tuning.at("tile_n"));
  const ProductArguments arguments{.m = of_a.count,
                                   .n = rows_of_b,
                                   .k = k,
                                   .batches = batches,
                                   .split_k = split_k,
                                   .c_stride = m,
                                   .c_start = of_a.first,
                                   .repeats = batches_share_b ? batches : 1};
  plan.add({.program = program,
            .slices = {a, b, parts, b},  // There are no experts to read, but their binding needs a buffer.
            .arguments = arguments.as_words(),
            .groups = tiles * batches * splits,
            .stage = kMultiply});
  if (splits > 1) {
    plan.add({.program = {.shader = "matmul/planning/add_parts", .lanes = kCopyLanes},
              .slices = {parts, c},
              .arguments = words(result.count, splits),
              .groups = ceil_div(result.count, 4 * kCopyLanes),
              .stage = kFinish});
  }
}

Plan product_plan(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                  const Tuning& tuning) {
  program.specialise(
      {{"TILE_M", tuning.at("tile_m")}, {"TILE_N", tuning.at("tile_n")}, {"TILE_K", tuning.at("tile_k")}});
  return problem.plan(capabilities, operands, std::move(program), tuning);
}

Plan Matmul::plan(const Capabilities& capabilities, OperandForms operands, Program program,
                  const Tuning& tuning) const {
  if (routing) {
    return expert_plan(*this, capabilities, operands, std::move(program), tuning);
  }
  return ProductPlanner(*this, operands, std::move(program), tuning).plan(chunk_bytes(capabilities));
}

std::vector<Tuning> ranked_tunings(const Matmul& problem, const Capabilities& capabilities,
                                   const std::vector<Tuning>& tiles) {
  constexpr std::uint64_t kLeastSplit = 256;
  // One workgroup cannot be cut into submissions, and with more terms it could outlast a watchdog.
  constexpr std::uint64_t kLongestSplit = 1 << 17;
  const std::uint64_t fewest = problem.routing ? 1 : std::bit_ceil(ceil_div(problem.k, kLongestSplit));
  const std::uint64_t processors = processors_of(capabilities);
  std::multimap<double, Tuning> ranked;
  for (Tuning tuning : tiles) {
    if (is_mostly_padding(problem, tuning, tiles)) {
      continue;
    }
    const std::uint64_t groups = tiles_in(problem, tuning);
    for (const std::uint32_t splits : {1, 2, 3, 4, 6, 8, 16, 32}) {
      const bool fills = !problem.routing && groups * splits <= 4 * processors && splits * kLeastSplit <= problem.k;
      if (splits == fewest || (splits > fewest && fills)) {
        tuning["splits"] = splits;
        ranked.emplace(estimate(problem, processors, tuning), tuning);
      }
    }
  }
  std::vector<Tuning> tunings;
  for (const auto& [time, tuning] : ranked) {
    tunings.push_back(tuning);
  }
  return tunings;
}

}  // namespace vkvet
