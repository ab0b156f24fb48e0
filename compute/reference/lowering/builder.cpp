#include "compute/reference/lowering/builder.hpp"

#include <algorithm>
#include <numeric>

#include "base/text/text.hpp"
#include "compute/reference/machine/refusals.hpp"
#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {

Builder::Builder() : routines_(1) {}

Reg Builder::constant(std::uint32_t bits, Doubt doubt) {
  const auto [entry, is_new] = constants_.try_emplace(std::uint64_t{doubt} << 32 | bits, registers_.size());
  if (is_new) {
    registers_.push_back({.is_constant = true, .bits = bits, .doubt = doubt});
  }
  return entry->second;
}

std::optional<std::uint32_t> Builder::constant_value(Reg reg) const {
  const VirtualRegister& held = registers_.at(reg);
  return held.is_constant && held.doubt == kExact ? std::optional(held.bits) : std::nullopt;
}

Regs Builder::emit(Step step, std::size_t results) {
  // Later passes visit each slot that a step may write.
  constexpr std::size_t kSlotsInStep = 32;
  step_count_ += std::max<std::size_t>(results, 1) + step.writes.count / kSlotsInStep;
  if (step_count_ > kMostSteps) {
    throw Undecided(formatted("the shader has more than {} steps once its calls are inlined", kMostSteps));
  }
  step.out.resize(results);
  std::iota(step.out.begin(), step.out.end(), registers_.size());
  registers_.resize(registers_.size() + results);
  return draft_.routine.steps.emplace_back(std::move(step)).out;
}

Regs Builder::compute(Compute action, Regs in, std::size_t results) {
  if (!std::ranges::all_of(in, [&](Reg reg) { return registers_.at(reg).is_constant; })) {
    return emit({.action = std::move(action), .in = std::move(in)}, results);
  }
  Registers scratch(in.size() + results, 1);
  Step step{.in = Regs(in.size()), .out = Regs(results)};
  std::iota(step.in.begin(), step.in.end(), 0);
  std::iota(step.out.begin(), step.out.end(), in.size());
  for (const Reg operand : step.in) {
    scratch.fill(operand, registers_[in[operand]].bits, registers_[in[operand]].doubt);
  }
  action(scratch, step);
  for (Reg& result : step.out) {
    result = constant(*scratch.bits(result), *scratch.doubts(result));
  }
  return step.out;
}

Regs Builder::effect(Effect action, Regs in, std::size_t results) {
  return emit({.action = std::move(action), .in = std::move(in)}, results);
}

Slots Builder::add_slots(std::uint64_t count) {
  if (count > kMostSlots - slot_count_) {
    throw Undecided(formatted("an invocation's variables have more than {} scalars", kMostSlots));
  }
  const Slots added{slot_count_, static_cast<std::uint32_t>(count)};
  slot_count_ += added.count;
  return added;
}

void Builder::remember(Reg slot, Reg value) {
  draft_.known.resize(slot_count_, kUnknown);
  draft_.known.at(slot) = value;
}

Reg Builder::read(Reg slot) {
  const Reg known = slot < draft_.known.size() ? draft_.known[slot] : kUnknown;
  if (known != kUnknown && (known >= has_expired_.size() || !has_expired_[known])) {
    return known;
  }
  const Effect copy = [slot](Workgroup& workgroup, const Step& step) { workgroup.registers().copy(step.out[0], slot); };
  const Reg value = emit({.action = copy, .reads = {slot, 1}, .is_move = true}, 1).front();
  remember(slot, value);
  return value;
}

void Builder::write(Reg slot, Reg value) {
  remember(slot, value);
  draft_.unwritten[slot] = value;
  write_log_.push_back(slot);
}

Regs Builder::read(Slots slots) {
  Regs values(slots.count);
  for (std::uint32_t i = 0; i < slots.count; ++i) {
    values[i] = read(slots.first + i);
  }
  return values;
}

void Builder::write(Slots slots, const Regs& values) {
  for (std::uint32_t i = 0; i < slots.count; ++i) {
    write(slots.first + i, values.at(i));
  }
}

void Builder::discard(Slots slots) {
  for (std::uint32_t i = 0; i < slots.count; ++i) {
    draft_.unwritten.erase(slots.first + i);
  }
  forget(slots);
}

void Builder::forget(Slots slots) {
  draft_.known.resize(slot_count_, kUnknown);
  std::fill_n(draft_.known.begin() + slots.first, slots.count, kUnknown);
}

void Builder::flush(Slots slots) {
  std::erase_if(draft_.unwritten, [&](const std::pair<const Reg, Reg>& entry) {
    const Reg slot = entry.first;
    if (slot < slots.first || slot >= slots.first + slots.count) {
      return false;
    }
    const Effect assign = [slot](Workgroup& workgroup, const Step& step) { workgroup.assign(slot, step.in[0]); };
    emit({.action = assign, .in = {entry.second}, .writes = {slot, 1}, .is_move = true}, 0);
    return true;
  });
}

Regs Builder::effect_reading(Slots slots, Effect action, Regs in, std::size_t results) {
  flush(slots);
  return emit({.action = std::move(action), .in = std::move(in), .reads = slots}, results);
}

void Builder::effect_writing(Slots slots, Effect action, Regs in) {
  flush(slots);
  emit({.action = std::move(action), .in = std::move(in), .writes = slots}, 0);
  forget(slots);
  write_log_.resize(write_log_.size() + slots.count);
  std::iota(write_log_.end() - slots.count, write_log_.end(), slots.first);
}

Regs Builder::effect_calling(Slots result, Effect action, Regs in, std::size_t results) {
  flush(all_slots());
  forget(all_slots());
  return emit({.action = std::move(action), .in = std::move(in), .reads = result, .writes = all_slots()}, results);
}

Label Builder::add_label() {
  draft_.arrivals.emplace_back();
  draft_.routine.label_positions.push_back(0);
  return static_cast<Label>(draft_.arrivals.size() - 1);
}

void Builder::arrive(Label label) {
  Arrivals& arrivals = draft_.arrivals[label];
  if (!arrivals.any) {
    arrivals = {.any = true, .known = draft_.known};
    return;
  }
  arrivals.known.resize(std::min(arrivals.known.size(), draft_.known.size()));
  for (std::size_t slot = 0; slot < arrivals.known.size(); ++slot) {
    arrivals.known[slot] = arrivals.known[slot] == draft_.known[slot] ? arrivals.known[slot] : kUnknown;
  }
}

void Builder::emit_pending_jump() {
  if (const std::optional<Label> label = std::exchange(draft_.pending_jump, std::nullopt)) {
    flush(all_slots());
    arrive(*label);
    emit({.action = Jump{.otherwise = *label}}, 0);
  }
}

bool Builder::is_reached(Label label) const { return draft_.arrivals[label].any || draft_.pending_jump == label; }

bool Builder::begin(Label label) {
  if (!is_reached(label)) {
    return false;
  }
  if (!draft_.arrivals[label].any) {
    draft_.pending_jump.reset();
    return true;
  }
  emit_pending_jump();
  draft_.routine.label_positions[label] = static_cast<std::uint32_t>(draft_.routine.steps.size());
  draft_.known = std::exchange(draft_.arrivals[label].known, {});
  return true;
}

void Builder::jump(Label label) { draft_.pending_jump = label; }

void Builder::jump(Reg selector, Jump cases) {
  if (const std::optional<std::uint32_t> value = constant_value(selector)) {
    const auto found = std::ranges::find(cases.cases, *value, &Jump::Case::value);
    jump(found != cases.cases.end() ? found->label : cases.otherwise);
    return;
  }
  flush(all_slots());
  arrive(cases.otherwise);
  for (const Jump::Case& each : cases.cases) {
    arrive(each.label);
  }
  emit({.action = std::move(cases), .in = {selector}}, 0);
}

Label Builder::begin_loop() {
  flush(all_slots());
  draft_.known.clear();
  const Label header = add_label();
  const auto position = static_cast<std::uint32_t>(draft_.routine.steps.size());
  draft_.routine.label_positions[header] = position;
  draft_.arrivals[header].any = true;
  draft_.open_loops.push_back({.first_step = position, .first_register = static_cast<Reg>(registers_.size())});
  return header;
}

void Builder::end_loop() {
  emit_pending_jump();
  const OpenLoop loop = draft_.open_loops.back();
  draft_.open_loops.pop_back();
  draft_.routine.loops.push_back({loop.first_step, static_cast<std::uint32_t>(draft_.routine.steps.size())});
  has_expired_.resize(registers_.size());
  for (Reg reg = loop.first_register; reg < registers_.size(); ++reg) {
    has_expired_[reg] = !registers_[reg].is_constant;
  }
}

std::size_t Builder::add_routine(const std::function<void()>& body) {
  Draft caller = std::exchange(draft_, {});
  body();
  flush(all_slots());
  routines_.push_back(std::exchange(draft_, std::move(caller)).routine);
  return routines_.size() - 1;
}

void Builder::finish(Program& program) {
  routines_.front() = std::move(draft_.routine);
  allocate_registers(std::move(routines_), registers_, slot_count_, program);
}

}  // namespace vkvet::reference
