#pragma once

#include <unordered_map>

#include "compute/reference/lowering/allocation.hpp"

namespace vkvet::reference {

// Collects the steps of a program. On the way it computes what is constant, leaves out what cannot be reached, and
// remembers what each slot holds, so that most loads and stores of variables become no step at all.
//
// The registers that it hands out are virtual, and each is written once. finish() gives them their places.
class Builder {
 public:
  static constexpr std::size_t kMostSteps = 2'000'000;
  static constexpr std::size_t kMostSlots = 1 << 17;

  Builder();

  Reg constant(std::uint32_t bits, Doubt doubt = kExact);
  // Nothing unless the register is constant and exact.
  std::optional<std::uint32_t> constant_value(Reg reg) const;

  // With constant operands it runs at once, and the results are constants.
  Regs compute(Compute action, Regs in, std::size_t results);
  Regs effect(Effect action, Regs in, std::size_t results);

  Slots add_slots(std::uint64_t count);
  Reg read(Reg slot);
  void write(Reg slot, Reg value);
  Regs read(Slots slots);
  void write(Slots slots, const Regs& values);
  // Each slot that has been written, in order and with repeats.
  std::span<const Reg> write_log() const { return write_log_; }
  // Nothing will read these before it writes them again.
  void discard(Slots slots);
  // Effects that reach slots by themselves.
  Regs effect_reading(Slots slots, Effect action, Regs in, std::size_t results);
  void effect_writing(Slots slots, Effect action, Regs in);
  // An effect that calls a routine, which may use any slot, and then reads the routine's result from `result`.
  Regs effect_calling(Slots result, Effect action, Regs in, std::size_t results);

  // Blocks. Each starts with a begin() that returned true, and ends with one jump. Labels begin in structured order.
  Label add_label();
  // False if nothing jumps to the label.
  bool begin(Label label);
  bool is_reached(Label label) const;
  void jump(Label label);
  void jump(Reg selector, Jump cases);
  // Makes the block that has just begun the header of a loop, and returns the label for the back edge.
  Label begin_loop();
  void end_loop();

  // Builds another routine with `body`, and returns its index.
  std::size_t add_routine(const std::function<void()>& body);

  std::size_t step_count() const { return step_count_; }

  // Sets the program's routines, constants and register count.
  void finish(Program& program);

 private:
  static constexpr Reg kUnknown = ~Reg{0};

  // For each slot, the register that has its value, or kUnknown. It may be shorter than the slots.
  using KnownValues = std::vector<Reg>;

  struct Arrivals {
    bool any = false;
    KnownValues known;  // What all the jumps so far agree on.
  };

  struct OpenLoop {
    std::uint32_t first_step = 0;
    Reg first_register = 0;
  };

  // The routine that is being built.
  struct Draft {
    DraftRoutine routine;
    std::vector<Arrivals> arrivals;  // By label.
    std::vector<OpenLoop> open_loops;
    // A plain jump waits here, since its target may turn out to continue the same block.
    std::optional<Label> pending_jump;
    KnownValues known;
    std::unordered_map<Reg, Reg> unwritten;  // By slot: values that are known but not yet in it.
  };

  Regs emit(Step step, std::size_t results);
  void flush(Slots slots);
  void forget(Slots slots);
  void remember(Reg slot, Reg value);
  void arrive(Label label);
  void emit_pending_jump();
  Slots all_slots() const { return {0, slot_count_}; }

  Draft draft_;
  std::vector<DraftRoutine> routines_;
  std::vector<VirtualRegister> registers_;
  std::vector<bool> has_expired_;  // By register: its loop has ended, and lanes that left early have lost its value.
  std::unordered_map<std::uint64_t, Reg> constants_;
  Regs write_log_;
  std::uint32_t slot_count_ = 0;
  std::size_t step_count_ = 0;
};

}  // namespace vkvet::reference
