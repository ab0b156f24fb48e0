#include "compute/kernels/matmul/operands/operands.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// Of a ByteGroup in the shaders.
constexpr std::uint64_t kByteGroupBytes = 48;

// Small workgroups spread a short copy over more processors.
constexpr std::uint64_t kFewPieces = 4096;
constexpr std::uint32_t kLanesForFewPieces = 32;

}  // namespace

OperandPlanner::OperandPlanner(const Matmul& problem, OperandForms operands, Plan& plan)
    : problem_(&problem),
      operands_(operands),
      plan_(&plan),
      k_(operands.a == OperandForm::kAsGiven && operands.b == OperandForm::kAsGiven ? problem.k
                                                                                    : round_up(problem.k, 8)) {}

OperandPlanner::Copy OperandPlanner::move_rows(std::string_view way, std::uint64_t length) {
  const std::uint64_t piece = length % 4 == 0 ? 4 : 1;
  return {
      .shader = formatted("matmul/experts/move_rows.{}", way), .row_pieces = length / piece, .piece_bytes = piece * 4};
}

std::optional<OperandPlanner::Copy> OperandPlanner::conversion(std::size_t input) const {
  const std::string& type = problem_->types.at(input);
  const OperandForm form = input == 0 ? operands_.a : operands_.b;
  const std::string_view wanted = form == OperandForm::kBf16 || form == OperandForm::kSplit ? "bf16" : "f16";
  const std::string narrow = formatted("matmul/operands/narrow.{}.{}", type, wanted);
  if (input == 1 && operands_.block_rows != 0) {
    return Copy{
        .shader = narrow, .row_pieces = round_up(k_, operands_.block_k) / 8, .piece_bytes = 16, .cuts_blocks = true};
  }
  if (form == OperandForm::kAsGiven || (form != OperandForm::kBytes && type == wanted && k_ == problem_->k)) {
    return std::nullopt;
  }
  if (form == OperandForm::kBytes) {
    return Copy{
        .shader = "matmul/operands/quantise", .row_pieces = k_ / kGroupElements, .piece_bytes = kByteGroupBytes};
  }
  const std::uint32_t terms = form == OperandForm::kSplit ? operands_.terms : 1;
  if (input == 0 && problem_->blocks != nullptr) {
    return Copy{.shader = formatted("matmul/operands/dequantise.{}.{}", type, wanted),
                .row_pieces = k_ / 16,
                .piece_bytes = 32ULL * terms,
                .terms = terms};
  }
  return Copy{.shader = narrow, .row_pieces = k_ / 8, .piece_bytes = 16ULL * terms, .terms = terms};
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
  Program program{.shader = how.shader, .lanes = pieces <= kFewPieces ? kLanesForFewPieces : kCopyLanes};
  if (how.cuts_blocks) {
    program.specialise({{"BLOCK_ROWS", operands_.block_rows}, {"BLOCK_VECTORS", operands_.block_k / 8}});
  }
  if (how.terms != 1) {
    program.specialise({{"TERMS", how.terms}});
  }
  plan_->add({.program = program,
              .slices = {source, target, sorting.order},
              .arguments = words(length, pieces, sorting.pairs, sorting.repeats, sorting.batch_rows),
              .groups = ceil_div(pieces, program.lanes),
              .stage = stage});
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
    const std::uint64_t batch_rows = std::min(rows.count, problem_->n);
    const std::uint64_t padded =
        how->cuts_blocks ? rows.count / batch_rows * round_up(batch_rows, operands_.block_rows) : rows.count;
    // With no pairs the order is not read, but its binding still needs a buffer.
    converted_[source] =
        copy(*how, source, {.order = source, .rows = padded, .pairs = 0, .repeats = 1, .batch_rows = batch_rows});
  }
  return converted_[source];
}

std::size_t OperandPlanner::gathered(Interval rows, const Sorting& sorting) {
  return copy(conversion(1).value_or(move_rows("gather", k_)), given(1, rows), sorting);
}

void OperandPlanner::scatter(std::size_t sorted, std::size_t result, const Sorting& sorting) {
  dispatch(move_rows("scatter", problem_->m), sorted, result, problem_->m,
           {.order = sorting.order, .rows = sorting.rows, .pairs = sorting.pairs, .repeats = 1}, kFinish);
}

}  // namespace vkvet
