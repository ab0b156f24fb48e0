#include "compute/reference/lowering/allocation.hpp"

#include <algorithm>

namespace vkvet::reference {
namespace {

constexpr Reg kUnplaced = ~Reg{0};

bool any_in(const std::vector<bool>& flags, Slots slots) {
  const auto first = flags.begin() + slots.first;
  return std::find(first, first + slots.count, true) != first + slots.count;
}

std::vector<bool> slots_that_are_read(const std::vector<DraftRoutine>& routines, std::uint32_t slot_count) {
  std::vector<bool> is_read(slot_count);
  for (const DraftRoutine& routine : routines) {
    for (const Step& step : routine.steps) {
      std::fill_n(is_read.begin() + step.reads.first, step.reads.count, true);
    }
  }
  return is_read;
}

void drop_unused_steps(DraftRoutine& routine, const std::vector<bool>& is_slot_read, std::vector<bool>& is_used) {
  std::vector<bool> is_kept(routine.steps.size());
  for (std::size_t position = routine.steps.size(); position-- > 0;) {
    const Step& step = routine.steps[position];
    const bool only_gives_values = std::holds_alternative<Compute>(step.action) || step.is_move;
    is_kept[position] = !only_gives_values || any_in(is_slot_read, step.writes) ||
                        std::ranges::any_of(step.out, [&](Reg reg) { return is_used[reg]; });
    for (const Reg reg : is_kept[position] ? std::span(step.in) : std::span<const Reg>()) {
      is_used[reg] = true;
    }
  }
  std::vector<Step> kept;
  std::vector<std::uint32_t> new_position;
  for (std::size_t position = 0; position < routine.steps.size(); ++position) {
    new_position.push_back(static_cast<std::uint32_t>(kept.size()));
    if (is_kept[position]) {
      kept.push_back(std::move(routine.steps[position]));
    }
  }
  new_position.push_back(static_cast<std::uint32_t>(kept.size()));
  routine.steps = std::move(kept);
  for (std::uint32_t& position : routine.label_positions) {
    position = new_position[position];
  }
  for (StepRange& loop : routine.loops) {
    loop = {new_position[loop.first], new_position[loop.end]};
  }
}

// Linear scan. The steps run in order but for loops, so a value lives from its step to its last use, or to the end of
// a loop that uses it and began after it.
class Allocator {
 public:
  Allocator(const std::vector<VirtualRegister>& registers, std::uint32_t slot_count, Program& program)
      : registers_(&registers),
        program_(&program),
        slot_count_(slot_count),
        place_(registers.size(), kUnplaced),
        defined_at_(registers.size()),
        needed_until_(registers.size()) {
    program.register_count = slot_count;
  }

  // A routine runs in the middle of a step of another, so each has registers of its own.
  void place(DraftRoutine& routine) {
    find_lifetimes(routine);
    const std::vector<std::vector<std::uint32_t>> writes = positions_of_writes(routine);
    std::vector<Regs> freed_after(routine.steps.size());
    Regs free;
    for (std::uint32_t position = 0; position < routine.steps.size(); ++position) {
      Step& step = routine.steps[position];
      if (step.is_move && step.reads.count != 0 && outlasts(writes[step.reads.first], position, step.out[0])) {
        // The slot itself can stand in for its copy, which leaves this step unused.
        place_[step.out[0]] = step.reads.first;
        step = {.action = Compute()};
      }
      for (Reg& reg : step.in) {
        reg = place_of_operand(reg);
      }
      for (Reg& reg : step.out) {
        if (free.empty()) {
          free.push_back(add_register());
        }
        place_[reg] = free.back();
        freed_after[needed_until_[reg]].push_back(free.back());
        reg = free.back();
        free.pop_back();
      }
      free.insert(free.end(), freed_after[position].begin(), freed_after[position].end());
    }
  }

 private:
  Reg add_register() { return static_cast<Reg>(program_->register_count++); }

  Reg place_of_operand(Reg reg) {
    if (place_[reg] == kUnplaced) {
      place_[reg] = add_register();
      program_->constants.push_back({place_[reg], (*registers_)[reg].bits, (*registers_)[reg].doubt});
    }
    return place_[reg];
  }

  void find_lifetimes(DraftRoutine& routine) {
    std::ranges::sort(routine.loops,
                      [](StepRange a, StepRange b) { return a.first != b.first ? a.first < b.first : a.end > b.end; });
    std::vector<StepRange> open_loops;  // The outermost first.
    auto next_loop = routine.loops.begin();
    for (std::uint32_t position = 0; position < routine.steps.size(); ++position) {
      for (; next_loop != routine.loops.end() && next_loop->first == position; ++next_loop) {
        open_loops.push_back(*next_loop);
      }
      std::erase_if(open_loops, [&](StepRange loop) { return loop.end <= position; });
      for (const Reg reg : routine.steps[position].in) {
        const auto loop = std::ranges::upper_bound(open_loops, defined_at_[reg], {}, &StepRange::first);
        needed_until_[reg] = std::max(needed_until_[reg], loop != open_loops.end() ? loop->end - 1 : position);
      }
      for (const Reg reg : routine.steps[position].out) {
        defined_at_[reg] = position;
        needed_until_[reg] = position;
      }
    }
  }

  std::vector<std::vector<std::uint32_t>> positions_of_writes(const DraftRoutine& routine) const {
    std::vector<std::vector<std::uint32_t>> positions(slot_count_);
    for (std::uint32_t position = 0; position < routine.steps.size(); ++position) {
      const Slots written = routine.steps[position].writes;
      for (std::uint32_t i = 0; i < written.count; ++i) {
        positions[written.first + i].push_back(position);
      }
    }
    return positions;
  }

  // Whether a slot that is written at `writes` keeps its value for as long as the copy made at `position` is needed.
  bool outlasts(const std::vector<std::uint32_t>& writes, std::uint32_t position, Reg copy) const {
    const auto next = std::ranges::upper_bound(writes, position);
    return next == writes.end() || *next > needed_until_[copy];
  }

  const std::vector<VirtualRegister>* registers_;
  Program* program_;
  std::uint32_t slot_count_;
  Regs place_;
  std::vector<std::uint32_t> defined_at_;
  std::vector<std::uint32_t> needed_until_;
};

}  // namespace

void allocate_registers(std::vector<DraftRoutine> routines, const std::vector<VirtualRegister>& registers,
                        std::uint32_t slot_count, Program& program) {
  // Dropping a read can leave a slot unread, and so its writes unused.
  constexpr int kRounds = 2;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<bool> is_slot_read = slots_that_are_read(routines, slot_count);
    std::vector<bool> is_used(registers.size());
    for (DraftRoutine& routine : routines) {
      drop_unused_steps(routine, is_slot_read, is_used);
    }
  }
  Allocator allocator(registers, slot_count, program);
  for (DraftRoutine& routine : routines) {
    allocator.place(routine);
    // Now only the steps without any result go.
    std::vector<bool> all_used(program.register_count, true);
    drop_unused_steps(routine, std::vector<bool>(slot_count, true), all_used);
    program.routines.push_back({std::move(routine.steps), std::move(routine.label_positions)});
  }
}

}  // namespace vkvet::reference
