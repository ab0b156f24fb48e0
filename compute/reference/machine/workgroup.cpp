#include "compute/reference/machine/workgroup.hpp"

#include <algorithm>

#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {
namespace {

// The position of a lane that takes no part in a routine.
constexpr std::uint32_t kAbsent = ~0U;

Label label_for(const Jump& jump, std::uint32_t value) {
  const auto found = std::ranges::find(jump.cases, value, &Jump::Case::value);
  return found != jump.cases.end() ? found->label : jump.otherwise;
}

}  // namespace

Workgroup::Workgroup(const Program& program, std::vector<Listener*> listeners, Deadline deadline,
                     std::uint64_t most_bytes)
    : program_(&program),
      listeners_(std::move(listeners)),
      deadline_(deadline),
      registers_(program.register_count, program.lanes),
      active_(program.lanes),
      memory_(program, most_bytes),
      offsets_(registers_.width()) {
  std::ranges::copy_if(listeners_, std::back_inserter(access_listeners_), &Listener::hears_accesses);
  for (const Constant& constant : program.constants) {
    registers_.fill(constant.reg, constant.bits, constant.doubt);
  }
}

void Workgroup::run(const WorkgroupId& id) {
  id_ = id;
  memory_.reset_shared();
  for (Listener* listener : listeners_) {
    listener->on_start(*this);
  }
  call(0);
}

WorkgroupResult Workgroup::finish(bool keeps_writes) {
  WorkgroupResult result{.id = id_};
  if (keeps_writes) {
    memory_.keep_writes();
  } else {
    result.writes = memory_.take_writes();
  }
  for (Listener* listener : listeners_) {
    listener->on_end(*this, result);
  }
  return result;
}

void Workgroup::spend(std::uint64_t steps) {
  constexpr std::uint64_t kStepsBetweenClocks = 256;
  unclocked_steps_ += steps;
  if (unclocked_steps_ >= kStepsBetweenClocks) {
    unclocked_steps_ = 0;
    if (std::chrono::steady_clock::now() > deadline_) {
      throw Undecided("the time ran out in workgroup " + describe(id_) +
                      ": the dispatch is too large, or a loop never ends");
    }
  }
}

void Workgroup::call(std::size_t routine) {
  const Routine& code = program_->routines[routine];
  Positions positions{.first_waiting = kAbsent};
  const std::span<const Step> steps = code.steps;
  for (std::size_t position = 0; position < steps.size();) {
    const Step& step = steps[position++];
    if (const auto* compute = std::get_if<Compute>(&step.action)) {
      (*compute)(registers_, step);
      continue;
    }
    spend(1);
    if (const auto* effect = std::get_if<Effect>(&step.action)) {
      (*effect)(*this, step);
    } else {
      position = take(std::get<Jump>(step.action), step, code, positions);
    }
  }
}

// Returns the position to go on at, and makes the lanes active that wait there.
std::uint32_t Workgroup::take(const Jump& jump, const Step& step, const Routine& routine, Positions& positions) {
  const std::uint32_t* values = step.in.empty() ? active_.mask() : registers_.bits(step.in[0]);
  const std::uint32_t first_value = values[active_.list().front()];
  bool diverges = false;
  if (!step.in.empty()) {
    if (jump.site != nullptr) {
      decide(*jump.site, Decision::Of::kBranch, step.in[0]);
    }
    diverges = across_lanes(registers_.width(), [=, mask = active_.mask()](std::size_t lane) {
                 return (values[lane] ^ first_value) & mask[lane];
               }) != 0;
  }
  const std::uint32_t first_target = routine.label_positions[label_for(jump, first_value)];
  if (!diverges && first_target < positions.first_waiting) {
    return first_target;
  }
  positions.of_lane.resize(active_.total(), kAbsent);
  for (const std::uint32_t lane : active_.list()) {
    positions.of_lane[lane] = diverges ? routine.label_positions[label_for(jump, values[lane])] : first_target;
  }
  const std::uint32_t next = std::ranges::min(positions.of_lane);
  std::uint32_t first_waiting = kAbsent;
  for (const std::uint32_t position : positions.of_lane) {
    first_waiting = std::min(first_waiting, position == next ? kAbsent : position);
  }
  positions.first_waiting = first_waiting;
  active_.select(positions.of_lane, next);
  return next;
}

void Workgroup::assign(Reg target, Reg source) {
  if (active_.are_all()) {
    registers_.copy(target, source);
  } else {
    registers_.copy_where(target, source, active_.mask());
  }
}

bool Workgroup::decide(const Instruction& site, Decision::Of of, Reg reg) {
  if (!registers_.is_doubtful(reg)) {
    return false;
  }
  const Doubt* doubts = registers_.doubts(reg);
  const auto in_active_lane = [=, mask = active_.mask()](std::size_t lane) { return doubts[lane] & mask[lane]; };
  if (across_lanes(registers_.width(), in_active_lane) == kExact) {
    return false;
  }
  Doubt last = kExact;
  for (const std::uint32_t lane : active_.list()) {
    if (const Doubt doubt = spread(doubts[lane]); doubt != kExact && doubt != last) {
      announce(&Listener::on_decision, {.site = &site, .of = of, .lane = lane, .doubt = doubt});
      last = doubt;
    }
  }
  return last != kExact;
}

Doubt Workgroup::announce_inactive_lane(const Instruction& site, std::uint32_t lane, std::uint32_t source) const {
  Doubt doubt = kExact;
  for (Listener* listener : listeners_) {
    doubt = worse(doubt, listener->on_inactive_lane(*this, site, lane, source));
  }
  return doubt;
}

void Workgroup::announce_stray_access(Access& access) const {
  for (Listener* listener : listeners_) {
    listener->on_stray_access(*this, access);
  }
}

LaneList Workgroup::admit(Access& access) {
  const Region& region = *access.region;
  const LaneList all = access.lanes;
  const std::uint64_t end = region.bytes >= access.bytes ? region.bytes - access.bytes + 1 : 0;
  const auto strays = [end, start = region.start, misalignment = access.bytes - 1](std::uint64_t offset) {
    return (offset >= end ? 1 : 0) | static_cast<std::uint32_t>((start + offset) & misalignment);
  };
  // Lanes outside the access are tested too, since that takes no gather. At worst the exact test follows in vain.
  const std::uint32_t may_stray =
      across_lanes(registers_.width(), [=, offsets = access.offsets, mask = active_.mask(), by = access.displacement](
                                           std::size_t lane) { return strays(offsets[lane] + by) & mask[lane]; });
  access.taints.clear();
  outside_.clear();
  LaneList inside = all;
  if (may_stray != 0) {
    inside_.clear();
    for (const std::uint32_t lane : all) {
      (strays(access.offset(lane)) != 0 ? outside_ : inside_).push_back(lane);
    }
    inside = inside_;
  }
  if (!outside_.empty()) {
    access.lanes = outside_;
    announce_stray_access(access);
  }
  if (region.may_change && !inside.empty()) {
    access.lanes = inside;
    for (Listener* listener : access_listeners_) {
      listener->on_access(*this, access);
    }
  }
  access.lanes = all;
  return inside;
}

void Workgroup::load(Access& access, Reg target) {
  access.kind = Access::Kind::kRead;
  const LaneList inside = admit(access);
  const bool is_whole = access.lanes.size() == active_.list().size();
  std::uint32_t* bits = registers_.bits(target);
  Doubt* doubts = is_whole ? registers_.new_doubts(target) : registers_.edit_doubts(target);
  const bool is_doubtful = !inside.empty() && memory_.gather(*access.region, inside, access.offsets,
                                                             access.displacement, access.bytes, bits, doubts);
  for (const std::uint32_t lane : outside_) {
    bits[lane] = 0;
    doubts[lane] = kExact;
  }
  for (const auto [lane, doubt] : access.taints) {
    doubts[lane] = worse(doubt, spread(doubts[lane]));
  }
  registers_.set_doubtful(target, is_doubtful || !is_whole || !access.taints.empty());
}

void Workgroup::store(Access& access, Reg source) {
  access.kind = Access::Kind::kWrite;
  access.stored = registers_.bits(source);
  memory_.scatter(*access.region, admit(access), access.offsets, access.displacement, access.bytes, access.stored,
                  registers_.doubts(source));
  for (const auto [lane, doubt] : access.taints) {
    memory_.write(*access.region, access.offset(lane), access.bytes, {access.stored[lane], doubt});
  }
}

void Workgroup::update(Access& access, const std::function<Word(Word)>& change) {
  access.kind = Access::Kind::kAtomic;
  const LaneList inside = admit(access);
  for (const auto [lane, doubt] : access.taints) {
    const Word held = memory_.read(*access.region, access.offset(lane), access.bytes);
    memory_.write(*access.region, access.offset(lane), access.bytes, {held.bits, doubt});
  }
  for (const std::uint32_t lane : inside) {
    const Word held = memory_.read(*access.region, access.offset(lane), access.bytes);
    const Word changed = change(held);
    if (changed.bits != held.bits || changed.doubt != held.doubt) {
      memory_.write(*access.region, access.offset(lane), access.bytes, changed);
    }
  }
}

}  // namespace vkvet::reference
