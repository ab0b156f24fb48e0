#include "compute/reference/instructions/subgroups/subgroup.hpp"

namespace vkvet::reference {

LaneValue Subgroup::operand(std::size_t index, std::uint32_t lane) const {
  const Reg* regs = step_->in.data();
  for (const Scalar& earlier : operands_.first(index)) {
    regs += registers_in(earlier.type);
  }
  return read_lane(workgroup_->registers(), regs, operands_[index].type, lane);
}

void Subgroup::set_result(std::uint32_t lane, LaneValue value) const {
  write_lane(workgroup_->registers(), step_->out.data(), result_, lane, value);
}

void Subgroup::set_all_results(LaneValue value) const {
  for (const std::uint32_t lane : active_) {
    set_result(lane, value);
  }
}

Scalar for_each_subgroup(Translator& translator, const Scalars& operands, ScalarType result,
                         std::function<void(const Subgroup&)> body) {
  translator.program().depends_on_subgroup_size = true;
  const Effect effect = [operands, result, body = std::move(body)](Workgroup& workgroup, const Step& step) {
    for (const Reg reg : step.out) {
      workgroup.registers().set_doubtful(reg, false);
    }
    workgroup.active().for_each_group(workgroup.program().subgroup_size, [&](std::uint32_t first, LaneList active) {
      body(Subgroup(workgroup, step, operands, result, first, active));
    });
  };
  return Scalar::from(result, translator.builder().effect(effect, registers_of(operands), registers_in(result)));
}

}  // namespace vkvet::reference
