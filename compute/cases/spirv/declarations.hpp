#pragma once

#include "compute/cases/number_type.hpp"
#include "compute/reference/dispatch.hpp"
#include "compute/reference/spirv/module.hpp"

namespace vkvet {

// Looks up the types and constants of a valid module, as a dispatch specialises them. Both must outlive it.
class Declarations {
 public:
  using Id = reference::Id;
  using Instruction = reference::Instruction;

  Declarations(const reference::Module& module, const reference::Dispatch& dispatch);

  const reference::Module& module() const { return *module_; }

  // An OpNop for an id that is defined in a function.
  const Instruction& operator[](Id id) const;
  const Instruction& pointee_of(const Instruction& variable) const { return (*this)[(*this)[variable.type][1]]; }
  std::string member_name(Id structure, std::uint32_t member) const;

  // The bits of a scalar constant. Empty for one that the shader computes from others.
  std::optional<std::uint64_t> constant(Id id) const;
  // A buffer's address counts as u64. Null for what is no scalar, or is of a type that a case cannot give.
  const NumberType* number_type(Id type) const;
  // Up to the end of its last scalar, by its layout. A runtime array has none.
  std::uint64_t bytes_of(Id type) const;

  // Every instruction of the functions that the entry point can call. A definition comes before its uses.
  const std::vector<const Instruction*>& code() const { return code_; }
  // Its OpExecutionMode and OpExecutionModeId instructions.
  const std::vector<const Instruction*>& execution_modes() const { return modes_; }

 private:
  void add_code(Id entry_point);
  std::uint64_t measure(const Instruction& type) const;

  const reference::Module* module_;
  const reference::Dispatch* dispatch_;
  std::unordered_map<Id, const Instruction*> by_id_;
  std::unordered_map<Id, std::uint64_t> type_bytes_;
  std::map<std::pair<Id, std::uint32_t>, std::string> member_names_;
  std::vector<const Instruction*> code_;
  std::vector<const Instruction*> modes_;
};

bool is_compute_entry_point(const reference::Instruction& declaration);

}  // namespace vkvet
