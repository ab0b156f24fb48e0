#pragma once

#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {

// Says which accesses in a workgroup the barriers have put in order. Time counts barriers, and runs on from one
// workgroup to the next.
class Ordering {
 public:
  using Time = std::uint32_t;
  static constexpr int kTimeBits = 31;

  // Who accesses memory: a lane as itself, or as the holder of the elements of one use of matrices. No two are known
  // to be the same invocation, but they are in the same subgroup.
  using Actor = std::uint32_t;
  static constexpr int kRoleBits = 2;
  static constexpr int kActorBits = 11 + kRoleBits;
  static Actor actor_of(const Access& access, std::uint32_t lane) {
    return lane << kRoleBits | (access.matrix_use ? 1 + static_cast<std::uint32_t>(*access.matrix_use) : 0);
  }
  static std::uint32_t lane_of(Actor actor) { return actor >> kRoleBits; }

  // What a barrier orders. A write after a read needs only that the reader has finished.
  enum class Of { kExecution, kSharedMemory, kBuffers };

  // When the last barriers of one kind were.
  struct Barriers {
    Time workgroup = 0;
    std::vector<Time> by_subgroup;
    int subgroup_shift = 0;  // From an actor to its subgroup.

    bool are_in_one_subgroup(Actor a, Actor b) const { return (a ^ b) >> subgroup_shift == 0; }
    Time of_subgroup(Actor actor) const { return by_subgroup[actor >> subgroup_shift]; }

    // Whether what `earlier` did at `time` comes before what `actor` does now.
    bool precedes(Actor earlier, Time time, Actor actor) const {
      return time < workgroup || earlier == actor || (are_in_one_subgroup(earlier, actor) && time < of_subgroup(actor));
    }
  };

  void start_workgroup(const Program& program);
  void pass(const Barrier& barrier, const ActiveLanes& active);

  Time now() const { return now_; }
  Time workgroup_start() const { return start_; }
  const Barriers& last(Of of) const { return barriers_.at(static_cast<std::size_t>(of)); }

 private:
  Time now_ = 0;
  Time start_ = 0;
  std::array<Barriers, 3> barriers_;
  // A memory barrier takes effect between invocations with the next control barrier.
  bool has_shared_fence_ = false;
  bool has_buffer_fence_ = false;
};

}  // namespace vkvet::reference
