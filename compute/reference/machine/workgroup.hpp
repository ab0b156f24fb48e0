#pragma once

#include <chrono>

#include "compute/reference/machine/listener.hpp"

namespace vkvet::reference {

using Deadline = std::chrono::steady_clock::time_point;

// Executes a program for one workgroup after another. All invocations run in lockstep, so a barrier has nothing to wait
// for, and races are found by what orders two accesses rather than by their timing.
class Workgroup {
 public:
  Workgroup(const Program& program, std::vector<Listener*> listeners, Deadline deadline, std::uint64_t most_bytes);

  // Throws Undecided. Each run is followed by one of the next two.
  void run(const WorkgroupId& id);
  void undo() { memory_.undo(); }
  // With `keeps_writes` they stay in memory for the next workgroup, and the result has none.
  WorkgroupResult finish(bool keeps_writes);

  // The rest is for steps and listeners.

  const Program& program() const { return *program_; }
  const WorkgroupId& id() const { return id_; }
  Registers& registers() { return registers_; }
  const Registers& registers() const { return registers_; }
  const ActiveLanes& active() const { return active_; }
  const Memory& memory() const { return memory_; }

  // Runs a routine for the active lanes.
  void call(std::size_t routine);

  // Copies in the active lanes, and leaves the others as they are.
  void assign(Reg target, Reg source);

  // These announce the access and carry it out for its lanes. Other lanes of `target` are kept.
  void load(Access& access, Reg target);
  void store(Access& access, Reg source);
  // For each lane in turn, `change` gets what memory holds, and returns what it shall hold.
  void update(Access& access, const std::function<Word(Word)>& change);

  // Announces the active lanes in which a register in bit form is not exact. Returns whether there are any.
  bool decide(const Instruction& site, Decision::Of of, Reg reg);

  template <class Event>
  void announce(void (Listener::*hear)(const Workgroup&, const Event&), const Event& event) const {
    for (Listener* listener : listeners_) {
      (listener->*hear)(*this, event);
    }
  }
  void announce_stray_access(Access& access) const;
  Doubt announce_inactive_lane(const Instruction& site, std::uint32_t lane, std::uint32_t source) const;

  // Room for one access's offsets.
  std::uint64_t* offsets() { return offsets_.data(); }

  // Counts work, in jumps, effects or their like, and throws Undecided once the time is up.
  void spend(std::uint64_t steps);

 private:
  // Where the lanes of a running routine will go on.
  struct Positions {
    std::vector<std::uint32_t> of_lane;  // Up to date for inactive lanes only.
    std::uint32_t first_waiting = 0;     // The least of those.
  };

  std::uint32_t take(const Jump& jump, const Step& step, const Routine& routine, Positions& positions);
  // Announces the access, and returns the lanes that are inside the region.
  LaneList admit(Access& access);

  const Program* program_;
  std::vector<Listener*> listeners_;
  std::vector<Listener*> access_listeners_;
  Deadline deadline_;
  std::uint64_t unclocked_steps_ = 0;
  WorkgroupId id_{};
  Registers registers_;
  ActiveLanes active_;
  Memory memory_;
  std::vector<std::uint64_t> offsets_;
  std::vector<std::uint32_t> inside_;
  std::vector<std::uint32_t> outside_;
};

}  // namespace vkvet::reference
