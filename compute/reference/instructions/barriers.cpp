#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {
namespace {

// The lanes are in lockstep already, so a barrier is only announced.
void translate_barrier(Translator& translator, const Instruction& instruction) {
  const std::uint32_t semantics = translator.constant(instruction.operands.back());
  const auto covers = [&](spv::MemorySemanticsMask memory) {
    return (semantics & static_cast<std::uint32_t>(memory)) != 0;
  };
  Barrier barrier{.site = &instruction,
                  .orders_shared = covers(spv::MemorySemanticsMask::WorkgroupMemory),
                  .orders_buffers = covers(spv::MemorySemanticsMask::UniformMemory)};
  if (instruction.opcode == Op::OpControlBarrier) {
    barrier.waits_for = spv::Scope{translator.constant(instruction[0])};
    translator.program().depends_on_subgroup_size |= barrier.waits_for == spv::Scope::Subgroup;
  }
  translator.builder().effect(
      [barrier](Workgroup& workgroup, const Step&) { workgroup.announce(&Listener::on_barrier, barrier); }, {}, 0);
}

}  // namespace

void add_barriers(InstructionSet& set) {
  set.add(Op::OpControlBarrier, translate_barrier);
  set.add(Op::OpMemoryBarrier, translate_barrier);
}

}  // namespace vkvet::reference
