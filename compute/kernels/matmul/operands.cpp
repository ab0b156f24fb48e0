#include "compute/kernels/matmul/operands.hpp"

#include "quirks/text.hpp"

namespace vkvet {
namespace {

// Of a ByteGroup in the shaders.
constexpr std::uint64_t kByteGroupBytes = 48;

}  // namespace

OperandPlanner::OperandPlanner(const Matmul& problem, OperandForm operands, Plan& plan)
    : problem_(&problem),
      operands_(operands),
      plan_(&plan),
      k_(operands == OperandForm::kAsGiven ? problem.k : round_up(problem.k, 8)) {}

OperandPlanner::Copy OperandPlanner::move_rows(std::string_view way, std::uint64_t length) {
  const std::uint64_t piece = length % 4 == 0 ? 4 : 1;
  return {formatted("matmul/move_rows.{}", way), length / piece, piece * 4};
}

std::optional<OperandPlanner::Copy> OperandPlanner::conversion(std::size_t input) const {
  const std::string& type = problem_->types.at(input);
  const bool keeps_blocks = operands_ == OperandForm::kBlocksAndF16 || operands_ == OperandForm::kBlocksAndBytes;
  const std::string_view wanted = operands_ == OperandForm::kAlignedBf16 ? "bf16" : "f16";
  if (operands_ == OperandForm::kAsGiven || (keeps_blocks && input == 0) || (type == wanted && k_ == problem_->k)) {
    return std::nullopt;
  }
  if (operands_ == OperandForm::kBlocksAndBytes) {
    return Copy{"matmul/quantise", k_ / kGroupElements, kByteGroupBytes};
  }
  if (input == 0 && problem_->blocks != nullptr) {
    return Copy{"matmul/dequantise." + type, k_ / 16, 32};
  }
  return Copy{formatted("matmul/narrow.{}.{}", type, wanted), k_ / 8, 16};
}

std::uint64_t OperandPlanner::row_bytes(std::size_t input) const {
  const auto how = conversion(input);
  return std::max(problem_->row_elements(input) * problem_->inputs[input].element_bytes,
                  how ? how->row_pieces * how->piece_bytes : 0);
}

std::size_t OperandPlanner::given(std::size_t input, Interval rows) {
  const std::uint64_t length = problem_->row_elements(input);
  return plan_->add(problem_->input_slice(input, rows.first * length, rows.count * length));
}

void OperandPlanner::dispatch(const Copy& how, std::size_t source, std::size_t target, std::uint64_t length,
                              const Sorting& sorting, ProductStage stage) {
  const std::uint64_t pieces = sorting.rows * how.row_pieces;
  plan_->add({{how.shader, kCopyLanes},
              {source, target, sorting.order},
              words(length, pieces, sorting.pairs, sorting.repeats),
              ceil_div(pieces, kCopyLanes),
              stage});
}

std::size_t OperandPlanner::copy(const Copy& how, std::size_t source, const Sorting& sorting) {
  const std::size_t target = plan_->add_scratch(sorting.rows * how.row_pieces * how.piece_bytes);
  dispatch(how, source, target, problem_->k, sorting, kPrepare);
  return target;
}

std::size_t OperandPlanner::prepared(std::size_t input, Interval rows) {
  const std::size_t source = given(input, rows);
  const auto how = conversion(input);
  if (!how) {
    return source;
  }
  if (!converted_.contains(source)) {
    // With no pairs the order is not read, but its binding still needs a buffer.
    converted_[source] = copy(*how, source, {.order = source, .rows = rows.count, .pairs = 0, .repeats = 1});
  }
  return converted_[source];
}

std::size_t OperandPlanner::gathered(Interval rows, const Sorting& sorting) {
  return copy(conversion(1).value_or(move_rows("gather", k_)), given(1, rows), sorting);
}

void OperandPlanner::scatter(std::size_t sorted, std::size_t result, const Sorting& sorting) {
  dispatch(move_rows("scatter", problem_->m), sorted, result, problem_->m,
           {sorting.order, sorting.rows, sorting.pairs, 1}, kFinish);
}

}  // namespace vkvet
