#pragma once

#include <deque>

#include "compute/reference/lowering/builder.hpp"
#include "compute/reference/lowering/value.hpp"
#include "compute/reference/machine/refusals.hpp"
#include "compute/reference/values/bounded.hpp"

namespace vkvet::reference {

// A function that a matrix instruction calls for each element.
struct Callback {
  std::size_t routine = 0;
  std::vector<Slots> parameters;
  Slots result;
};

// What the translation of each instruction works with: the types and values so far, and the builder.
class Translator {
 public:
  // `program` has its module, dispatch and subgroup size, and is filled in as instructions are translated.
  Translator(Program& program, const Target& target, Id entry_point);

  Program& program() { return *program_; }
  const Module& module() const { return *program_->module; }
  const Dispatch& dispatch() const { return *program_->dispatch; }
  const Target& target() const { return *target_; }
  Builder& builder() { return builder_; }

  // Throws Undecided for an instruction that the reference lacks.
  void translate(const Instruction& instruction);

  const Type& type(Id id) const { return *types_.at(id); }
  const Type& keep(Type type) { return kept_types_.emplace_back(std::move(type)); }
  const Variable& keep(Variable variable) { return kept_variables_.emplace_back(std::move(variable)); }
  void define_type(Id id, Type type);

  Value value(Id id);
  Scalars scalars(Id id);
  Scalar scalar(Id id) { return scalars(id).at(0); }
  // Of an integer or boolean that must be constant. It saturates at 32 bits.
  std::uint32_t constant(Id id);
  const Type& pointee(const Value& pointer) const;

  void define(Id id, Value value);
  void define(const Instruction& instruction, Regs regs);
  void define(const Instruction& instruction, std::span<const Scalar> scalars);
  void define(const Instruction& instruction, Scalar scalar) { define(instruction, std::span(&scalar, 1)); }

  // Defines each component of the result from the same components of all the operands. A scalar serves for each.
  void define_componentwise(const Instruction& instruction, const std::function<Scalar(const Scalars&)>& component);

  // Lanes leave a loop at different times, so a value that is used after its loop is kept in slots.
  void keep_in_slots(Id id) { is_kept_in_slots_.insert(id); }
  // The slots that belong to an id: a variable, a phi, or a function's result.
  Slots slots_of(Id id, const Type& type);

  // What the entry point's execution modes and the instruction's decorations ask of arithmetic on a type.
  Precision precision(const Instruction& instruction, ScalarType type) const;

  // The doubt of the undefined values that an instruction may give.
  Doubt undefined(const Instruction& site, const std::string& variable, const std::string& what);

  // These need the constants that give the size to have been translated. They throw InvalidUse beyond the limits.
  Extent workgroup_size();
  std::uint32_t lanes();

  std::unordered_map<Id, Callback>& callbacks() { return callbacks_; }

 private:
  struct FloatMode {
    spv::ExecutionMode mode;
    std::uint32_t bits;

    bool operator==(const FloatMode&) const = default;
  };

  bool is_relaxed(Id id) const;

  Program* program_;
  const Target* target_;
  Id entry_point_;
  Builder builder_;
  std::vector<FloatMode> float_modes_;
  std::deque<Type> kept_types_;
  std::deque<Variable> kept_variables_;
  std::unordered_map<Id, const Type*> types_;
  std::unordered_map<Id, Value> values_;
  std::unordered_set<Id> is_kept_in_slots_;
  std::unordered_map<Id, Slots> slots_of_values_;
  std::unordered_map<Id, Slots> slots_;
  std::unordered_map<std::uint32_t, Origin> origins_;  // By instruction index.
  std::unordered_map<Id, Callback> callbacks_;
  std::uint64_t work_ = 0;
};

}  // namespace vkvet::reference
