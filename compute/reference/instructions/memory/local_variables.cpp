#include "compute/reference/instructions/memory/local_variables.hpp"

#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {
namespace {

// A part of a variable whose place is not known before it runs. The step's first operand is the offset.
struct Indexed {
  const Instruction* site = nullptr;
  std::string name;  // A copy, since steps outlive the translator and its variables.
  Slots slots;
  std::uint32_t count = 0;

  bool holds(std::uint32_t offset) const { return count <= slots.count && offset <= slots.count - count; }
};

// Mostly an index is a loop's counter, the same in all lanes, and whole registers can be copied.
std::optional<std::uint32_t> common_offset(const Workgroup& workgroup, Reg reg) {
  const std::uint32_t* offsets = workgroup.registers().bits(reg);
  const std::uint32_t first = offsets[workgroup.active().list().front()];
  const std::uint32_t differences =
      across_lanes(workgroup.registers().width(),
                   [=, doubts = workgroup.registers().doubts(reg), mask = workgroup.active().mask()](std::size_t lane) {
                     return ((offsets[lane] ^ first) | doubts[lane]) & mask[lane];
                   });
  return differences == 0 ? std::optional(first) : std::nullopt;
}

// Returns the doubt of what a read gives.
Doubt announce_stray(Workgroup& workgroup, const Indexed& part, Access::Kind kind, std::uint32_t lane) {
  const Region region{.kind = Region::Kind::kLocal, .name = part.name};
  workgroup.offsets()[lane] = kOutsideArray;
  Access access{
      .site = part.site, .kind = kind, .region = &region, .lanes = {&lane, 1}, .offsets = workgroup.offsets()};
  workgroup.announce_stray_access(access);
  return access.taints.empty() ? kExact : access.taints.front().doubt;
}

void load_indexed(const Indexed& part, Workgroup& workgroup, const Step& step) {
  Registers& registers = workgroup.registers();
  if (const auto offset = common_offset(workgroup, step.in[0]); offset && part.holds(*offset)) {
    for (std::uint32_t i = 0; i < part.count; ++i) {
      registers.copy(step.out[i], part.slots.first + *offset + i);
    }
    return;
  }
  for (const std::uint32_t lane : workgroup.active().list()) {
    const std::uint32_t offset = registers.bits(step.in[0])[lane];
    Doubt doubt = spread(registers.doubts(step.in[0])[lane]);
    if (!part.holds(offset)) {
      doubt = worse(doubt, announce_stray(workgroup, part, Access::Kind::kRead, lane));
    }
    for (std::uint32_t i = 0; i < part.count; ++i) {
      if (part.holds(offset)) {
        registers.copy_lane(step.out[i], lane, part.slots.first + offset + i, lane);
      }
      if (doubt != kExact) {
        registers.edit_doubts(step.out[i])[lane] = doubt;
      }
    }
  }
}

void store_indexed(const Indexed& part, Workgroup& workgroup, const Step& step) {
  if (const auto offset = common_offset(workgroup, step.in[0]); offset && part.holds(*offset)) {
    for (std::uint32_t i = 0; i < part.count; ++i) {
      workgroup.assign(part.slots.first + *offset + i, step.in[1 + i]);
    }
    return;
  }
  workgroup.decide(*part.site, Decision::Of::kAddress, step.in[0]);
  for (const std::uint32_t lane : workgroup.active().list()) {
    const std::uint32_t offset = workgroup.registers().bits(step.in[0])[lane];
    if (!part.holds(offset)) {
      announce_stray(workgroup, part, Access::Kind::kWrite, lane);
      continue;
    }
    for (std::uint32_t i = 0; i < part.count; ++i) {
      workgroup.registers().copy_lane(part.slots.first + offset + i, lane, step.in[1 + i], lane);
    }
  }
}

Indexed part_at(Translator& translator, const Instruction& site, const Value& pointer) {
  return {.site = &site,
          .name = pointer.variable->name,
          .slots = *pointer.variable->slots,
          .count = static_cast<std::uint32_t>(translator.pointee(pointer).registers)};
}

}  // namespace

Regs load_local(Translator& translator, const Instruction& site, const Value& pointer) {
  Builder& builder = translator.builder();
  const Indexed part = part_at(translator, site, pointer);
  if (const auto offset = builder.constant_value(pointer.regs[0]); offset && part.holds(*offset)) {
    return builder.read(Slots{part.slots.first + *offset, part.count});
  }
  return builder.effect_reading(
      part.slots, [part](Workgroup& workgroup, const Step& step) { load_indexed(part, workgroup, step); }, pointer.regs,
      part.count);
}

void store_local(Translator& translator, const Instruction& site, const Value& pointer, const Regs& values) {
  Builder& builder = translator.builder();
  const Indexed part = part_at(translator, site, pointer);
  if (const auto offset = builder.constant_value(pointer.regs[0]); offset && part.holds(*offset)) {
    builder.write(Slots{part.slots.first + *offset, part.count}, values);
    return;
  }
  Regs operands = pointer.regs;
  for (std::uint32_t i = 0; i < part.count; ++i) {
    operands.push_back(values.at(i));
  }
  builder.effect_writing(
      part.slots, [part](Workgroup& workgroup, const Step& step) { store_indexed(part, workgroup, step); }, operands);
}

}  // namespace vkvet::reference
