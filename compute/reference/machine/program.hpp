#pragma once

// A shader, lowered for one dispatch on one device: steps that each work on all the lanes of a workgroup at once.

#include <functional>
#include <optional>
#include <variant>

#include "compute/reference/hazard.hpp"
#include "compute/reference/machine/registers.hpp"
#include "compute/reference/spirv/module.hpp"

namespace vkvet::reference {

class Workgroup;
struct Step;

using Regs = std::vector<Reg>;

// A pure function of each lane's operands. It runs for inactive lanes too, so it must accept any bits.
using Compute = std::function<void(Registers&, const Step&)>;

// A step that is compiled whole for the processor's widest vectors, and so may use lane_loop(). In a small workgroup
// the way into a loop costs as much as the loop, so the commonest steps are made like this.
template <class Body>
Compute vector_step(Body body) {
  return [body](Registers& registers, const Step& step) { vectorised([&] { body(registers, step); }); };
}

// Anything that looks at memory, at other lanes or at which lanes are active.
using Effect = std::function<void(Workgroup&, const Step&)>;

// An index into a routine's label positions.
using Label = std::uint32_t;

// Sends each lane to the label of the case that equals its operand. A jump without an operand has no cases.
struct Jump {
  struct Case {
    std::uint32_t value = 0;
    Label label = 0;
  };

  std::vector<Case> cases;
  Label otherwise = 0;
  const Instruction* site = nullptr;  // Null if a doubt about the operand is passed on by other steps.
};

// Consecutive registers that hold a variable. Unlike other registers they keep their values in inactive lanes.
struct Slots {
  Reg first = 0;
  std::uint32_t count = 0;
};

struct Step {
  std::variant<Compute, Effect, Jump> action;
  Regs in;
  Regs out;  // Never one of `in`. The values of inactive lanes may be overwritten.
  Slots reads;
  Slots writes;
  bool is_move = false;  // It only copies one slot to `out`, or `in` to one slot.
};

// The steps are in structured order. So lanes that have diverged meet again if those furthest behind always run first.
struct Routine {
  std::vector<Step> steps;
  std::vector<std::uint32_t> label_positions;
};

// What a pointer may reach: a variable, the push constants, a binding, or a buffer by its address. A variable of an
// invocation's own lies in slots, and has a region only to be named in a report.
struct Region {
  enum class Kind { kLocal, kShared, kPushConstants, kBinding, kAddressed };

  Kind kind = Kind::kShared;
  std::string name;
  std::size_t buffer = 0;   // For the last two kinds.
  std::uint64_t start = 0;  // In that buffer, or in shared memory.
  std::uint64_t bytes = 0;
  std::uint32_t narrowest_access = 4;  // In bytes.
  bool is_written = false;             // Through this region.
  bool may_change = false;             // Through this region or one that overlaps it.
  Doubt initially = kExact;            // Of a shared variable, which starts as zeros.

  bool is_in_buffer() const { return kind == Kind::kBinding || kind == Kind::kAddressed; }
};

// An instruction that is known, before anything runs, to give undefined values: a variable without an initialiser, or
// a division if its divisor is zero. Its index is its Origin.
struct UndefinedSource {
  const Instruction* site = nullptr;
  std::string variable;
  std::string what;
};

struct Constant {
  Reg reg = 0;
  std::uint32_t bits = 0;
  Doubt doubt = kExact;
};

struct Program {
  const Module* module = nullptr;
  const Dispatch* dispatch = nullptr;
  std::uint32_t lanes = 0;
  std::uint32_t subgroup_size = 0;

  std::vector<Routine> routines;  // The entry point, then the functions that matrix instructions call.
  std::size_t register_count = 0;
  std::vector<Constant> constants;
  std::vector<UndefinedSource> undefined_sources;

  // The first are the dispatch's buffers, by address.
  std::vector<Region> regions;
  std::uint64_t shared_bytes = 0;

  bool has_buffer_atomics = false;
  bool depends_on_subgroup_size = false;
  bool indexes_matrix_elements = false;
};

}  // namespace vkvet::reference
