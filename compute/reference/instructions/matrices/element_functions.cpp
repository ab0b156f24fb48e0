// The instructions of VK_NV_cooperative_matrix2 that call a function on elements, and its transposition.

#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/matrices/matrix.hpp"
#include "compute/reference/lowering/functions.hpp"

namespace vkvet::reference {
namespace {

// An argument after the row and the column: a matrix, which gives each call its element, or any other value.
struct Argument {
  std::size_t first_operand = 0;
  bool is_matrix = false;
};

struct PerElement {
  const Instruction* site = nullptr;
  Matrix matrix;
  Callback function;
  std::vector<Argument> arguments;
};

void apply_to_elements(const PerElement& operation, Workgroup& workgroup, const Step& step) {
  require_whole_scopes(workgroup, *operation.site, operation.matrix, step, 0);
  Registers& registers = workgroup.registers();
  const MatrixType& shape = *operation.matrix.shape;
  const std::vector<Slots>& parameters = operation.function.parameters;
  for (std::uint32_t index = 0; index < operation.matrix.length; ++index) {
    registers.fill(parameters[0].first, 0, kExact);
    registers.fill(parameters[1].first, 0, kExact);
    for (std::size_t i = 0; i < operation.arguments.size(); ++i) {
      const Argument& argument = operation.arguments[i];
      for (std::uint32_t part = 0; part < parameters[2 + i].count; ++part) {
        registers.copy(parameters[2 + i].first + part,
                       step.in.at(argument.first_operand + (argument.is_matrix ? index : part)));
      }
    }
    for (const std::uint32_t lane : workgroup.active().list()) {
      const std::uint32_t lane_in_scope = lane % shape.scope_lanes;
      // A function may be called more than once for an element, so a lane without one repeats its scope's first.
      const bool has_element = shape.element(index, lane_in_scope).exists();
      const MatrixType::Element element = shape.element(index, has_element ? lane_in_scope : 0);
      registers.bits(parameters[0].first)[lane] = element.row;
      registers.bits(parameters[1].first)[lane] = element.column;
      for (std::size_t i = 0; i < operation.arguments.size() && !has_element; ++i) {
        if (operation.arguments[i].is_matrix) {
          registers.copy_lane(parameters[2 + i].first, lane, parameters[2 + i].first, lane - lane_in_scope);
        }
      }
    }
    workgroup.call(operation.function.routine);
    registers.copy(step.out[index], operation.function.result.first);
  }
}

void translate_per_element(Translator& translator, const Instruction& instruction) {
  PerElement operation{.site = &instruction,
                       .matrix = Matrix::of(translator, instruction, translator.type(instruction.type)),
                       .function = callback_for(translator, instruction[1])};
  Regs operands;
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    if (i != 1) {
      const Value value = translator.value(instruction[i]);
      if (value.variable != nullptr) {
        throw Undecided("the reference lacks pointers as arguments of a function on matrix elements");
      }
      operation.arguments.push_back({.first_operand = operands.size(), .is_matrix = value.type->matrix != nullptr});
      operands.insert(operands.end(), value.regs.begin(), value.regs.end());
    }
  }
  const Effect run = [operation](Workgroup& workgroup, const Step& step) {
    apply_to_elements(operation, workgroup, step);
  };
  translator.define(instruction, translator.builder().effect_calling(operation.function.result, run, operands,
                                                                     operation.matrix.length));
}

struct Reduction {
  const Instruction* site = nullptr;
  Matrix source;
  Matrix result;
  Callback function;
  std::uint32_t mask = 0;

  bool has(spv::CooperativeMatrixReduceMask mode) const { return (mask & static_cast<std::uint32_t>(mode)) != 0; }

  // Elements of the source with the same number are reduced together, and give the result's of that number.
  std::size_t group_of(std::uint32_t row, std::uint32_t column, bool is_in_source) const {
    if (has(spv::CooperativeMatrixReduceMask::CooperativeMatrixReduce2x2)) {
      const std::uint32_t scale = is_in_source ? 2 : 1;
      return std::size_t{row / scale} * result.columns() + column / scale;
    }
    return (has(spv::CooperativeMatrixReduceMask::Column) ? 0 : row) +
           (has(spv::CooperativeMatrixReduceMask::Row) ? 0 : column);
  }
};

// Each active lane combines one pair in a call, until each group has one element left.
void combine_groups(const Callback& function, Workgroup& workgroup, std::vector<std::vector<Word>>& groups) {
  Registers& registers = workgroup.registers();
  const std::vector<std::uint32_t> lanes(workgroup.active().list().begin(), workgroup.active().list().end());
  while (true) {
    std::vector<std::pair<Word*, Word>> pairs;
    for (std::vector<Word>& group : groups) {
      for (std::size_t i = 0, count = group.size() / 2; i < count; ++i) {
        pairs.emplace_back(&group[i], group.back());
        group.pop_back();
      }
    }
    if (pairs.empty()) {
      return;
    }
    for (std::size_t first = 0; first < pairs.size(); first += lanes.size()) {
      const auto batch = std::span(pairs).subspan(first, std::min(lanes.size(), pairs.size() - first));
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        const auto& [kept, other] = batch[std::min(i, batch.size() - 1)];
        for (const auto& [parameter, word] :
             {std::pair{function.parameters[0].first, *kept}, {function.parameters[1].first, other}}) {
          registers.bits(parameter)[lanes[i]] = word.bits;
          registers.edit_doubts(parameter)[lanes[i]] = word.doubt;
        }
      }
      workgroup.call(function.routine);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        *batch[i].first = {registers.bits(function.result.first)[lanes[i]],
                           registers.doubts(function.result.first)[lanes[i]]};
      }
    }
  }
}

void reduce(const Reduction& reduction, Workgroup& workgroup, const Step& step) {
  require_whole_scopes(workgroup, *reduction.site, reduction.source, step, 0);
  std::vector<std::uint32_t> scopes;
  for_each_scope(workgroup, reduction.source, [&](std::uint32_t first_lane) { scopes.push_back(first_lane); });
  std::vector<Word> elements;
  for (const std::uint32_t first_lane : scopes) {
    reduction.source.gather(workgroup, step.in.data(), first_lane, elements);
    std::vector<std::vector<Word>> groups;
    for (std::uint32_t i = 0; i < elements.size(); ++i) {
      const std::size_t group =
          reduction.group_of(i / reduction.source.columns(), i % reduction.source.columns(), true);
      groups.resize(std::max(groups.size(), group + 1));
      groups[group].push_back(elements[i]);
    }
    combine_groups(reduction.function, workgroup, groups);
    elements.resize(reduction.result.size());
    for (std::uint32_t i = 0; i < elements.size(); ++i) {
      elements[i] =
          groups.at(reduction.group_of(i / reduction.result.columns(), i % reduction.result.columns(), false)).at(0);
    }
    reduction.result.scatter(workgroup, elements, first_lane, step.out.data());
  }
}

void translate_reduction(Translator& translator, const Instruction& instruction) {
  const Value source = translator.value(instruction[0]);
  const Reduction reduction{.site = &instruction,
                            .source = Matrix::of(translator, instruction, *source.type),
                            .result = Matrix::of(translator, instruction, translator.type(instruction.type)),
                            .function = callback_for(translator, instruction[2]),
                            .mask = instruction[1]};
  const Effect run = [reduction](Workgroup& workgroup, const Step& step) { reduce(reduction, workgroup, step); };
  translator.define(instruction, translator.builder().effect_calling(reduction.function.result, run, source.regs,
                                                                     reduction.result.length));
}

void translate_transposition(Translator& translator, const Instruction& instruction) {
  const Value operand = translator.value(instruction[0]);
  const Matrix source = Matrix::of(translator, instruction, *operand.type);
  const Matrix result = Matrix::of(translator, instruction, translator.type(instruction.type));
  const Effect transpose = [source, result, site = &instruction](Workgroup& workgroup, const Step& step) {
    require_whole_scopes(workgroup, *site, source, step, 0);
    std::vector<Word> before;
    std::vector<Word> after(result.size());
    for_each_scope(workgroup, source, [&](std::uint32_t first_lane) {
      source.gather(workgroup, step.in.data(), first_lane, before);
      for (std::size_t i = 0; i < after.size(); ++i) {
        after[i] = before.at(i % result.columns() * source.columns() + i / result.columns());
      }
      result.scatter(workgroup, after, first_lane, step.out.data());
    });
  };
  translator.define(instruction, translator.builder().effect(transpose, operand.regs, result.length));
}

}  // namespace

void add_matrix_functions(InstructionSet& set) {
  set.add(Op::OpCooperativeMatrixPerElementOpNV, translate_per_element);
  set.add(Op::OpCooperativeMatrixReduceNV, translate_reduction);
  set.add(Op::OpCooperativeMatrixTransposeNV, translate_transposition);
}

}  // namespace vkvet::reference
