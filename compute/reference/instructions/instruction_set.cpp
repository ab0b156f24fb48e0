#include "compute/reference/instructions/instruction_set.hpp"

#include "base/text/text.hpp"

namespace vkvet::reference {

Instruction without_first(const Instruction& instruction, std::size_t operands, std::size_t ids) {
  Instruction rest = instruction;
  rest.operands.erase(rest.operands.begin(), rest.operands.begin() + static_cast<std::ptrdiff_t>(operands));
  rest.uses.erase(rest.uses.begin(), rest.uses.begin() + static_cast<std::ptrdiff_t>(ids));
  return rest;
}

InstructionSet::Handler InstructionSet::componentwise(ComponentHandler component) {
  return [component = std::move(component)](Translator& translator, const Instruction& instruction) {
    translator.define_componentwise(
        instruction, [&](const Scalars& operands) { return component(translator, instruction, operands); });
  };
}

void InstructionSet::translate_extended(Translator& translator, const Instruction& instruction) const {
  const std::string set = translator.module().name(instruction[0]);
  if (set.starts_with("NonSemantic.")) {
    return;
  }
  const auto found = glsl_.find(Glsl{instruction[1]});
  if (set != "GLSL.std.450" || found == glsl_.end()) {
    throw Undecided(formatted("the reference lacks instruction {} of {}", instruction[1], set));
  }
  found->second(translator, without_first(instruction, 2, 1));
}

void InstructionSet::translate(Translator& translator, const Instruction& instruction) const {
  if (const auto found = core_.find(instruction.opcode); found != core_.end()) {
    found->second(translator, instruction);
  } else if (instruction.opcode == Op::OpExtInst || instruction.opcode == Op::OpExtInstWithForwardRefsKHR) {
    translate_extended(translator, instruction);
  } else if (opcode_name(instruction.opcode).starts_with("OpType")) {
    // A forward pointer has no result, and names its id.
    const Id id = instruction.result != 0 ? instruction.result : instruction[0];
    translator.define_type(id, declare_type(translator, instruction));
  } else {
    throw Undecided("the reference lacks " + opcode_name(instruction.opcode));
  }
}

const InstructionSet& instruction_set() {
  static const InstructionSet kAll = [] {
    InstructionSet set;
    for (const auto add : {add_declarations,
                           add_composites,
                           add_barriers,
                           add_subgroup_arithmetic,
                           add_subgroup_exchanges,
                           add_subgroup_votes,
                           add_integer_arithmetic,
                           add_integer_comparisons,
                           add_bit_operations,
                           add_integer_dot_products,
                           add_float_arithmetic,
                           add_float_comparisons,
                           add_elementary_functions,
                           add_linear_algebra,
                           add_conversions,
                           add_packing,
                           add_variables,
                           add_access_chains,
                           add_loads_and_stores,
                           add_atomics,
                           add_matrix_loads_and_stores,
                           add_matrix_multiplication,
                           add_matrix_functions,
                           add_tensor_addressing,
                           add_tensor_loads_and_stores}) {
      add(set);
    }
    return set;
  }();
  return kAll;
}

}  // namespace vkvet::reference
