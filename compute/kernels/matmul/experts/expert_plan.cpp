// Turns an expert-indexed product into a batched one, so that every shader of the plain product serves it.
//
// A mat-vec takes each pair of a token and an expert as a batch of one row, and reads the choices as they are. For
// tiles, the pairs are sorted into batches of one expert each, b is gathered in that order and the result scattered.

#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// Every run of tokens meets every slice of a, so without a bound a plan would grow with the square of the case.
constexpr std::uint64_t kMostProducts = 1024;

// Turnip's compiler exits on such a shader with 1,024 lanes. The case `barrier` finds that, and this need not share it.
constexpr std::uint64_t kMostRoutingLanes = 512;

class ExpertPlanner {
 public:
  ExpertPlanner(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                const Tuning& tuning)
      : problem_(&problem),
        capabilities_(&capabilities),
        operands_(problem, operands, plan_),
        program_(std::move(program)),
        tile_m_(tuning.at("tile_m")),
        batch_rows_(tuning.at("tile_n")) {}

  Plan plan() && {
    for (const Interval tokens : runs_of(problem_->n, tokens_in_a_slice())) {
      add_tokens(tokens);
    }
    return std::move(plan_);
  }

 private:
  // What the product's shader is given, besides a.
  struct Batches {
    std::uint64_t count;
    std::uint64_t repeats;
    std::size_t b;
    std::size_t c;
    std::size_t experts;
  };

  // However the pairs fall: each expert that has any may leave all but one row of its last batch empty.
  std::uint64_t most_batches(std::uint64_t pairs) const {
    return (pairs + std::min(pairs, problem_->batches) * (batch_rows_ - 1)) / batch_rows_;
  }

  std::uint64_t experts_in_a_slice() const {
    return std::max<std::uint64_t>(chunk_bytes(*capabilities_) / (problem_->m * operands_.row_bytes(0)), 1);
  }

  // All of them if no run fits that keeps the dispatches few, and then the limits refuse the plan.
  std::uint64_t tokens_in_a_slice() const {
    const std::uint64_t most_rows = chunk_bytes(*capabilities_) / std::max(operands_.row_bytes(1), problem_->m * 4);
    const auto fit = [&](std::uint64_t tokens) {
      return most_batches(tokens * problem_->routing->used) * batch_rows_ <= most_rows;
    };
    const std::uint64_t most_runs = kMostProducts / ceil_div(problem_->batches, experts_in_a_slice());
    for (std::uint64_t runs = 1; runs <= most_runs; runs *= 2) {
      if (const std::uint64_t tokens = ceil_div(problem_->n, runs); fit(tokens)) {
        return tokens;
      }
    }
    return problem_->n;
  }

  void add_tokens(Interval tokens) {
    const auto [used, repeats] = *problem_->routing;
    const Interval pairs{tokens.first * used, tokens.count * used};
    const Interval b_rows{pairs.first / repeats, pairs.count / repeats};
    const std::size_t choices = plan_.add(problem_->input_slice(2, pairs.first, pairs.count));
    const std::size_t c = plan_.add(problem_->output_slice(pairs.first * problem_->m, pairs.count * problem_->m));
    if (batch_rows_ == 1) {
      multiply(
          {.count = pairs.count, .repeats = repeats, .b = operands_.prepared(1, b_rows), .c = c, .experts = choices});
      return;
    }
    const std::uint64_t batches = most_batches(pairs.count);
    const std::uint64_t rows = batches * batch_rows_;
    const std::size_t experts = plan_.add_scratch(batches * 4);
    const Sorting sorting{.order = plan_.add_scratch(rows * 4), .rows = rows, .pairs = pairs.count, .repeats = repeats};
    plan_.add({.program = route_program(),
               .slices = {choices, experts, sorting.order},
               .arguments = words(pairs.count, batches, batch_rows_),
               .groups = 1,
               .stage = kRoute});
    const std::size_t sorted = plan_.add_scratch(rows * problem_->m * 4);
    multiply(
        {.count = batches, .repeats = 1, .b = operands_.gathered(b_rows, sorting), .c = sorted, .experts = experts});
    operands_.scatter(sorted, c, sorting);
  }

  Program route_program() const {
    const std::uint64_t lanes =
        std::min({capabilities_->limit("maxComputeWorkGroupInvocations").value_or(kCopyLanes),
                  capabilities_->limit("maxComputeWorkGroupSize[0]").value_or(kCopyLanes), kMostRoutingLanes});
    Program program{.shader = "matmul/experts/route",
                    .lanes = static_cast<std::uint32_t>(lanes),
                    .shared_bytes = static_cast<std::uint32_t>(problem_->batches) * 8};
    program.specialise({{"EXPERTS", problem_->batches}});
    return program;
  }

  // Where a needs several slices, each has a dispatch that passes over the batches of other experts.
  void multiply(const Batches& batches) {
    const std::uint64_t m = problem_->m;
    for (const auto [first, count] : runs_of(problem_->batches, experts_in_a_slice())) {
      const std::size_t a = operands_.prepared(0, {first * m, count * m});
      const ProductArguments arguments{.m = m,
                                       .n = batch_rows_,
                                       .k = operands_.k(),
                                       .batches = batches.count,
                                       .split_k = operands_.k(),
                                       .c_stride = m,
                                       .experts = count,
                                       .first_expert = first,
                                       .repeats = batches.repeats};
      plan_.add({.program = program_,
                 .slices = {a, batches.b, batches.c, batches.experts},
                 .arguments = arguments.as_words(),
                 .groups = ceil_div(m, tile_m_) * batches.count,
                 .stage = kMultiply});
    }
  }

  const Matmul* problem_;
  const Capabilities* capabilities_;
  Plan plan_;
  OperandPlanner operands_;
  Program program_;
  std::uint64_t tile_m_;
  std::uint64_t batch_rows_;
};

}  // namespace

Plan expert_plan(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                 const Tuning& tuning) {
  program.specialise({{"EXPERT_INDEXED", true}});
  return ExpertPlanner(problem, capabilities, operands, std::move(program), tuning).plan();
}

}  // namespace vkvet
