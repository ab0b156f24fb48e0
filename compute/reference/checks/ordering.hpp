#pragma once

#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {

// Says which accesses in a workgroup the barriers have put in order. Time counts barriers, and runs on from one
// workgroup to the next.
class Ordering {
 public:
  using Time = std::uint32_t;

  // What a barrier orders. A write after a read needs only that the reader has finished.
  enum class Of { kExecution, kSharedMemory, kBuffers };

  // When the last barriers of one kind were.
  struct Barriers {
    Time workgroup = 0;
    std::vector<Time> by_subgroup;
    int subgroup_shift = 0;

    bool are_in_one_subgroup(std::uint32_t a, std::uint32_t b) const { return (a ^ b) >> subgroup_shift == 0; }

    // Whether what `earlier` did at `time` comes before what `lane` does now.
    bool precedes(std::uint32_t earlier, Time time, std::uint32_t lane) const {
      return time < workgroup || earlier == lane ||
             (are_in_one_subgroup(earlier, lane) && time < by_subgroup[lane >> subgroup_shift]);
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
