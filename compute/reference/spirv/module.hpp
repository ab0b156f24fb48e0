#pragma once

// A SPIR-V module as it was written: its instructions, names and decorations, and its functions' blocks.

#include <cstdint>
#include <glslang/SPIRV/spirv.hpp11>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace vkvet::reference {

using Id = std::uint32_t;
using spv::Op;

struct Instruction {
  Op opcode = Op::OpNop;
  Id type = 0;
  Id result = 0;
  std::vector<std::uint32_t> operands;  // The words after the type and the result.
  std::vector<Id> uses;                 // Those of them that are ids.
  std::uint32_t index = 0;              // In the module.
  Id function = 0;
  Id file = 0;  // These two come from OpLine.
  std::uint32_t line = 0;

  std::uint32_t operator[](std::size_t operand) const { return operands.at(operand); }
  // The literal string that starts at an operand.
  std::string text(std::size_t first_operand) const;
};

struct Block {
  Id label = 0;
  std::span<const Instruction> instructions;  // After the label, up to and including the terminator.
  std::size_t loop_end = 0;                   // Of a loop's header: the index of the loop's merge block.
  bool asks_to_unroll = false;
  // Of a branch on a comparison of floats whose arms do nothing but set local variables: the index of its merge block.
  std::size_t local_choice_end = 0;
};

struct Function {
  Id result_type = 0;
  std::vector<const Instruction*> parameters;
  // In structured order: the blocks of a construct are consecutive, and its merge block follows them.
  std::vector<Block> blocks;
  std::unordered_map<Id, std::size_t> index_of_label;
  std::unordered_set<Id> used_after_their_loop;
};

class Module {
 public:
  static constexpr std::size_t kMostWords = std::size_t{1} << 20;

  // Throws InputError with the validator's message.
  explicit Module(std::span<const std::uint32_t> spirv);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  bool is_at_least_1_6() const;
  const Instruction& instruction(std::uint32_t index) const { return instructions_.at(index); }
  // All that precedes the functions.
  std::span<const Instruction> declarations() const { return std::span(instructions_).first(declaration_count_); }
  const Function& function(Id id) const { return functions_.at(id); }

  // The decoration's first literal, or 0 if it has none. Nothing if the id does not have the decoration.
  std::optional<std::uint32_t> decoration(Id id, spv::Decoration decoration) const;
  std::optional<std::uint32_t> member_decoration(Id id, std::uint32_t member, spv::Decoration decoration) const;

  // These are empty where the module has no name. An imported instruction set and an OpString are named by their text.
  std::string name(Id id) const;
  std::string first_member_name(Id structure) const;

  // "OpLoad %57 in main", and " at tiles.comp:12" if the module has lines.
  std::string describe(const Instruction& instruction) const;

 private:
  void parse(std::span<const std::uint32_t> spirv);
  void index_annotation(const Instruction& instruction);
  void index_functions();

  std::uint32_t version_ = 0;
  std::vector<Instruction> instructions_;
  std::size_t declaration_count_ = 0;
  std::unordered_map<Id, Function> functions_;
  std::unordered_map<Id, std::string> names_;
  std::unordered_map<Id, std::string> first_member_names_;
  std::map<std::tuple<Id, std::uint32_t, spv::Decoration>, std::uint32_t> decorations_;
};

// "OpLoad"
std::string opcode_name(Op opcode);

}  // namespace vkvet::reference
