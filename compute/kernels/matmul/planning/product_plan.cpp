#include "compute/kernels/matmul/planning/product_plan.hpp"

#include <set>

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

// One workgroup cannot be cut into submissions, and with more terms it could outlast a watchdog.
constexpr std::uint64_t kLongestSplit = 1 << 17;
constexpr std::uint32_t kFewestTermsInASplit = 64;
constexpr std::uint32_t kLanesOfALargeWorkgroup = 1024;

Tiling tiling_of(const Matmul& problem, const Plan& plan, OperandForms operands, std::uint32_t lanes,
                 const Tuning& tuning) {
  std::set<int> stages;
  std::ranges::transform(plan.dispatches, std::inserter(stages, stages.end()), &Dispatch::stage);
  if (!problem.routing) {
    stages.erase(kFinish);  // It adds up the splits.
  }
  const bool copies_b = stages.contains(kPrepare) && (operands.b != OperandForm::kAsGiven || problem.routing);
  const bool narrows_in_loop = tuning.contains("narrow_a") || tuning.contains("narrow_b");
  return {.m = tuning.at("tile_m"),
          .n = tuning.at("tile_n"),
          .k = tuning.at("tile_k"),
          .lanes = lanes,
          .dispatches = static_cast<std::uint32_t>(stages.size()),
          .copies = copies_b ? 1U : 0U,
          .spare_n = problem.routing ? tuning.at("tile_n") / 8 : 0,  // Experts get unequal shares.
          .k_multiple = narrows_in_loop ? 8U : 1U};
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
  const std::uint64_t wanted = std::max<std::uint64_t>(tuning.at(kSplits), ceil_div(k, kLongestSplit));
  const std::uint64_t split_k = round_up(ceil_div(k, std::min(wanted, room)), tuning.at("tile_k"));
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
  // Any workgroup keeps a CPU's core busy, as only a large one does a GPU's.
  const std::uint32_t lanes = narrow_subgroup(capabilities) ? kLanesOfALargeWorkgroup : program.lanes;
  Plan plan = problem.plan(capabilities, operands, std::move(program), tuning);
  plan.tiling = tiling_of(problem, plan, operands, lanes, tuning);
  plan.most_splits = problem.routing ? 1 : problem.k / std::max(tuning.at("tile_k"), kFewestTermsInASplit);
  return plan;
}

Plan Matmul::plan(const Capabilities& capabilities, OperandForms operands, Program program,
                  const Tuning& tuning) const {
  if (routing) {
    return expert_plan(*this, capabilities, operands, std::move(program), tuning);
  }
  return ProductPlanner(*this, operands, std::move(program), tuning).plan(chunk_bytes(capabilities));
}

}  // namespace vkvet
