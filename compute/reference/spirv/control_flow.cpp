#include "compute/reference/spirv/control_flow.hpp"

#include <algorithm>
#include <array>

namespace vkvet::reference {
namespace {

// The OpLoopMerge or OpSelectionMerge of a header, or null.
const Instruction* merge_of(const Block& block) {
  if (block.instructions.size() < 2) {
    return nullptr;
  }
  const Instruction& candidate = block.instructions[block.instructions.size() - 2];
  return candidate.opcode == Op::OpLoopMerge || candidate.opcode == Op::OpSelectionMerge ? &candidate : nullptr;
}

// A depth-first search that visits a merge block first and a continue target second finishes them first, which puts
// them last in reverse post-order.
std::vector<Id> search_order(const Block& block) {
  std::vector<Id> labels;
  if (const Instruction* merge = merge_of(block)) {
    labels = merge->uses;
  }
  const std::span<const Id> targets = successors(block);
  labels.insert(labels.end(), targets.rbegin(), targets.rend());
  return labels;
}

std::vector<Block> in_structured_order(const std::unordered_map<Id, Block>& blocks, Id entry) {
  struct Visit {
    const Block* block;
    std::vector<Id> next;
    std::size_t done = 0;
  };
  std::vector<Block> finished;
  std::unordered_set<Id> seen{entry};
  std::vector<Visit> path{{&blocks.at(entry), search_order(blocks.at(entry))}};
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.done == visit.next.size()) {
      finished.push_back(*visit.block);
      path.pop_back();
    } else if (const Id label = visit.next[visit.done++]; seen.insert(label).second) {
      path.push_back({&blocks.at(label), search_order(blocks.at(label))});
    }
  }
  std::ranges::reverse(finished);
  return finished;
}

void find_values_used_after_their_loop(Function& function) {
  // For each value that a loop defines, the end of the innermost such loop.
  std::unordered_map<Id, std::size_t> loop_end_of;
  std::vector<std::size_t> open_loops;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    std::erase(open_loops, index);
    if (function.blocks[index].loop_end != 0) {
      open_loops.push_back(function.blocks[index].loop_end);
    }
    for (const Instruction& instruction : function.blocks[index].instructions) {
      if (instruction.result != 0 && !open_loops.empty()) {
        loop_end_of[instruction.result] = open_loops.back();
      }
    }
  }
  const auto note_use = [&](Id id, std::size_t block) {
    if (const auto found = loop_end_of.find(id); found != loop_end_of.end() && block >= found->second) {
      function.used_after_their_loop.insert(id);
    }
  };
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    for (const Instruction& instruction : function.blocks[index].instructions) {
      for (std::size_t i = 0; i < instruction.uses.size(); ++i) {
        if (instruction.opcode != Op::OpPhi) {
          note_use(instruction.uses[i], index);
        } else if (i % 2 == 0 && function.index_of_label.contains(instruction.uses[i + 1])) {
          // A phi uses its value at the end of the block that it comes from.
          note_use(instruction.uses[i], function.index_of_label.at(instruction.uses[i + 1]));
        }
      }
    }
  }
}

using Definitions = std::unordered_map<Id, const Instruction*>;

Op opcode_defining(const Definitions& definitions, Id id) {
  return definitions.contains(id) ? definitions.at(id)->opcode : Op::OpNop;
}

bool is_local(const Instruction& instruction, const Definitions& definitions) {
  if (instruction.opcode == Op::OpStore) {
    Id pointer = instruction[0];
    while (opcode_defining(definitions, pointer) == Op::OpAccessChain) {
      pointer = (*definitions.at(pointer))[0];
    }
    return opcode_defining(definitions, pointer) == Op::OpVariable;
  }
  if (instruction.result == 0) {
    return instruction.opcode == Op::OpSelectionMerge || instruction.opcode == Op::OpBranch ||
           instruction.opcode == Op::OpBranchConditional;
  }
  const std::string name = opcode_name(instruction.opcode);
  return std::ranges::none_of(std::array{"OpFunctionCall", "OpAtomic", "OpGroup", "OpCooperative"},
                              [&](const char* start) { return name.starts_with(start); });
}

// Returns the index of the merge block, or 0.
std::size_t end_of_local_choice(const Function& function, std::size_t header, const Definitions& definitions) {
  constexpr std::size_t kMostBlocks = 64;
  const Instruction* merge = merge_of(function.blocks[header]);
  const Instruction& branch = function.blocks[header].instructions.back();
  if (merge == nullptr || merge->opcode != Op::OpSelectionMerge || branch.opcode != Op::OpBranchConditional) {
    return 0;
  }
  const Op condition = opcode_defining(definitions, branch[0]);
  const bool compares_floats = (condition >= Op::OpFOrdEqual && condition <= Op::OpFUnordGreaterThanEqual) ||
                               condition == Op::OpIsNan || condition == Op::OpIsInf;
  const std::size_t end = function.index_of_label.at((*merge)[0]);
  if (!compares_floats || end - header > kMostBlocks || function.blocks[end].loop_end != 0) {
    return 0;
  }
  for (std::size_t index = header; index < end; ++index) {
    const Block& block = function.blocks[index];
    const auto stays_inside = [&](Id label) {
      return function.index_of_label.at(label) > index && function.index_of_label.at(label) <= end;
    };
    const auto has_no_outside_effect = [&](const Instruction& each) { return is_local(each, definitions); };
    if (!std::ranges::all_of(successors(block), stays_inside) ||
        (index != header && !std::ranges::all_of(block.instructions, has_no_outside_effect))) {
      return 0;
    }
  }
  return end;
}

void find_local_choices(Function& function) {
  Definitions definitions;
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.instructions) {
      definitions[instruction.result] = &instruction;
    }
  }
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    function.blocks[index].local_choice_end = end_of_local_choice(function, index, definitions);
  }
}

}  // namespace

std::span<const Id> successors(const Block& block) {
  const Instruction& terminator = block.instructions.back();
  if (terminator.opcode == Op::OpBranch) {
    return terminator.uses;
  }
  if (terminator.opcode == Op::OpBranchConditional || terminator.opcode == Op::OpSwitch) {
    return std::span(terminator.uses).subspan(1);
  }
  return {};
}

Function analyse_function(std::span<const Instruction> instructions) {
  Function function{.result_type = instructions.front().type};
  std::unordered_map<Id, Block> blocks;
  Id entry = 0;
  for (auto at = instructions.begin(); at != instructions.end(); ++at) {
    if (at->opcode == Op::OpFunctionParameter) {
      function.parameters.push_back(&*at);
    } else if (at->opcode == Op::OpLabel) {
      const auto end = std::ranges::find(at + 1, instructions.end(), Op::OpLabel, &Instruction::opcode);
      blocks[at->result] = {.label = at->result, .instructions = {at + 1, end}};
      entry = entry != 0 ? entry : at->result;
    }
  }
  if (entry == 0) {
    return function;
  }
  function.blocks = in_structured_order(blocks, entry);
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    function.index_of_label[function.blocks[index].label] = index;
  }
  for (Block& block : function.blocks) {
    if (const Instruction* merge = merge_of(block); merge != nullptr && merge->opcode == Op::OpLoopMerge) {
      block.loop_end = function.index_of_label.at((*merge)[0]);
      block.asks_to_unroll = ((*merge)[2] & static_cast<std::uint32_t>(spv::LoopControlMask::Unroll)) != 0;
    }
  }
  find_values_used_after_their_loop(function);
  find_local_choices(function);
  return function;
}

}  // namespace vkvet::reference
