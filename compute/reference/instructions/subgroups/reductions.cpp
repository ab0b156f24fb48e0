// Reductions and scans over a subgroup or its clusters.

#include "base/text/text.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/subgroups/subgroup.hpp"

namespace vkvet::reference {
namespace {

using spv::GroupOperation;

struct Reduction {
  Combination how = Combination::kAdd;
  GroupOperation operation = GroupOperation::Reduce;
  std::uint32_t cluster_size = 0;
  ScalarType type = ScalarType::kInt32;
  Precision precision;
};

// Floats may be added in any order. At worst a term is rounded in each of the other terms' additions.
LaneValue in_any_order(const Reduction& reduction, LaneValue term, std::size_t terms) {
  if (reduction.how != Combination::kAdd || !is_float(reduction.type)) {
    return term;
  }
  Bounded<double> number = as_number(term, reduction.type);
  const double all_terms = number.value * static_cast<double>(terms);
  if (std::isfinite(number.value) && !is_exact_in_any_order(number.value, all_terms, reduction.precision)) {
    number.bound += static_cast<float>(terms - 1) * reduction.precision.ulp * magnitude(number.value) / 2;
  }
  return {term.bits, is_bounded(term.doubt) ? doubt_of(number.bound) : term.doubt};
}

void reduce_cluster(const Reduction& reduction, const Subgroup& subgroup, LaneList lanes) {
  LaneValue total = identity_of(reduction.how, reduction.type);
  for (const std::uint32_t lane : lanes) {
    const LaneValue before = total;
    const LaneValue term = in_any_order(reduction, subgroup.operand(0, lane), lanes.size());
    total = lane == lanes.front() ? term : combine(reduction.how, reduction.type, reduction.precision, total, term);
    subgroup.set_result(lane, reduction.operation == GroupOperation::ExclusiveScan ? before : total);
  }
  if (reduction.operation == GroupOperation::Reduce || reduction.operation == GroupOperation::ClusteredReduce) {
    for (const std::uint32_t lane : lanes) {
      subgroup.set_result(lane, total);
    }
  }
}

void reduce(const Reduction& reduction, const Subgroup& subgroup) {
  for (LaneList rest = subgroup.active(); !rest.empty();) {
    const std::uint32_t end = (rest.front() / reduction.cluster_size + 1) * reduction.cluster_size;
    const auto count = static_cast<std::size_t>(std::ranges::lower_bound(rest, end) - rest.begin());
    reduce_cluster(reduction, subgroup, rest.first(count));
    rest = rest.subspan(count);
  }
}

InstructionSet::Handler translation_of(Combination how) {
  return [how](Translator& translator, const Instruction& instruction) {
    const ScalarType type = translator.type(instruction.type).scalar;
    const std::uint32_t subgroup_size = translator.program().subgroup_size;
    Reduction reduction{.how = how,
                        .operation = GroupOperation{instruction[1]},
                        .cluster_size = subgroup_size,
                        .type = type,
                        .precision = translator.precision(instruction, type)};
    if (reduction.operation > GroupOperation::ClusteredReduce) {
      throw Undecided("the reference lacks partitioned subgroup operations");
    }
    if (reduction.operation == GroupOperation::ClusteredReduce) {
      reduction.cluster_size = translator.constant(instruction[3]);
    }
    const auto body = [reduction, site = &instruction, subgroup_size](const Subgroup& subgroup) {
      if (!std::has_single_bit(reduction.cluster_size) || reduction.cluster_size > subgroup_size) {
        throw InvalidUse(subgroup.workgroup().program().module->describe(*site),
                         formatted("has clusters of {} in subgroups of {}", reduction.cluster_size, subgroup_size));
      }
      reduce(reduction, subgroup);
    };
    Scalars results;
    for (const Scalar& component : translator.scalars(instruction[2])) {
      results.push_back(for_each_subgroup(translator, {component}, type, body));
    }
    translator.define(instruction, results);
  };
}

}  // namespace

void add_subgroup_arithmetic(InstructionSet& set) {
  const std::initializer_list<std::pair<Op, Combination>> reductions{
      {Op::OpGroupNonUniformIAdd, Combination::kAdd},       {Op::OpGroupNonUniformFAdd, Combination::kAdd},
      {Op::OpGroupNonUniformIMul, Combination::kMultiply},  {Op::OpGroupNonUniformFMul, Combination::kMultiply},
      {Op::OpGroupNonUniformUMin, Combination::kMin},       {Op::OpGroupNonUniformFMin, Combination::kMin},
      {Op::OpGroupNonUniformUMax, Combination::kMax},       {Op::OpGroupNonUniformFMax, Combination::kMax},
      {Op::OpGroupNonUniformSMin, Combination::kSignedMin}, {Op::OpGroupNonUniformSMax, Combination::kSignedMax},
      {Op::OpGroupNonUniformBitwiseAnd, Combination::kAnd}, {Op::OpGroupNonUniformLogicalAnd, Combination::kAnd},
      {Op::OpGroupNonUniformBitwiseOr, Combination::kOr},   {Op::OpGroupNonUniformLogicalOr, Combination::kOr},
      {Op::OpGroupNonUniformBitwiseXor, Combination::kXor}, {Op::OpGroupNonUniformLogicalXor, Combination::kXor}};
  for (const auto& [opcode, how] : reductions) {
    set.add(opcode, translation_of(how));
  }
}

}  // namespace vkvet::reference
