#include "compute/cases/spirv/fixed_grid.hpp"

#include <algorithm>

#include "compute/cases/spirv/declarations.hpp"
#include "quirks/layer/spirv.hpp"

namespace vkvet {
namespace {

using reference::Id;
using reference::Instruction;
using reference::Op;
using Words = std::vector<std::uint32_t>;

constexpr std::size_t kHeaderWords = 5;
constexpr std::size_t kIdBoundWord = 3;

struct GridLoad {
  Id axis = 0;  // Of the index. 0 where it loads the whole vector.
  Id vector_type = 0;
};

// By the id of what they load.
using GridLoads = std::map<Id, GridLoad>;

std::optional<GridLoads> find_grid_loads(const Declarations& declared) {
  GridLoads pointers;
  for (const Instruction& declaration : declared.module().declarations()) {
    const auto builtin = declared.module().decoration(declaration.result, spv::Decoration::BuiltIn);
    if (declaration.opcode == Op::OpVariable && builtin && spv::BuiltIn{*builtin} == spv::BuiltIn::NumWorkgroups) {
      pointers[declaration.result] = {.vector_type = declared.pointee_of(declaration).result};
    }
  }
  GridLoads loads;
  for (const Instruction* instruction : declared.code()) {
    const auto used = std::ranges::find_if(instruction->uses, [&](Id id) { return pointers.contains(id); });
    if (used == instruction->uses.end()) {
      continue;
    }
    const bool is_chain = instruction->opcode == Op::OpAccessChain || instruction->opcode == Op::OpInBoundsAccessChain;
    if (instruction->opcode == Op::OpLoad) {
      loads[instruction->result] = pointers[*used];
    } else if (is_chain && instruction->operands.size() == 2) {
      pointers[instruction->result] = {.axis = (*instruction)[1], .vector_type = pointers[*used].vector_type};
    } else {
      return std::nullopt;
    }
  }
  return loads;
}

void append(Words& module, Op opcode, const Words& operands) {
  const auto length = static_cast<std::uint32_t>(operands.size() + 1);
  module.push_back(length << spv::WordCountShift | static_cast<std::uint32_t>(opcode));
  module.insert(module.end(), operands.begin(), operands.end());
}

Id append_grid(Words& module, const Instruction& vector_type, const reference::Extent& grid) {
  const Id vector = module[kIdBoundWord]++;
  Words composite{vector_type.result, vector};
  for (const std::uint32_t count : grid) {
    composite.push_back(module[kIdBoundWord]++);
    append(module, Op::OpConstant, {vector_type[0], composite.back(), count});
  }
  append(module, Op::OpConstantComposite, composite);
  return vector;
}

}  // namespace

std::optional<Words> with_fixed_grid(const reference::Shader& shader, std::span<const std::uint32_t> spirv,
                                     const reference::Dispatch& dispatch) {
  const Declarations declared(shader.module(), dispatch);
  const std::optional<GridLoads> loads = find_grid_loads(declared);
  if (!loads) {
    return std::nullopt;
  }
  Words module(spirv.begin(), spirv.begin() + kHeaderWords);
  std::map<Id, Id> grid_of_type;
  layer::for_each_instruction(spirv, [&](std::uint32_t number, std::span<const std::uint32_t> operands) {
    const Op opcode{number};
    for (auto load = loads->begin(); opcode == Op::OpFunction && load != loads->end(); ++load) {
      if (const Id type = load->second.vector_type; !grid_of_type.contains(type)) {
        grid_of_type[type] = append_grid(module, declared[type], dispatch.grid);
      }
    }
    const auto load = opcode == Op::OpLoad ? loads->find(operands[1]) : loads->end();
    if (load == loads->end()) {
      append(module, opcode, {operands.begin(), operands.end()});
    } else if (const auto [axis, type] = load->second; axis == 0) {
      append(module, Op::OpCopyObject, {operands[0], operands[1], grid_of_type[type]});
    } else {
      append(module, Op::OpVectorExtractDynamic, {operands[0], operands[1], grid_of_type[type], axis});
    }
  });
  return module;
}

}  // namespace vkvet
