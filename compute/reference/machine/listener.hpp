#pragma once

// The executor judges nothing. It announces what happens, and each check in checks/ listens.

#include "compute/reference/machine/memory.hpp"

namespace vkvet::reference {

// An offset that an index past the end of its array has made.
inline constexpr std::uint64_t kOutsideArray = std::uint64_t{1} << 62;

// Some lanes read or write 1, 2 or 4 bytes each in one region.
struct Access {
  enum class Kind { kRead, kWrite, kAtomic };

  // A listener's finding that what a lane read, or what it left in memory, cannot be trusted.
  struct Taint {
    std::uint32_t lane = 0;
    Doubt doubt = kExact;
  };

  const Instruction* site = nullptr;
  Kind kind = Kind::kRead;
  const Region* region = nullptr;
  LaneList lanes;
  const std::uint64_t* offsets = nullptr;  // From the start of the region, by lane. As wide as a register.
  std::uint64_t displacement = 0;          // Added to each of them.
  std::uint32_t bytes = 4;
  // For an element of a cooperative matrix: which invocation holds it is the device's secret, and may differ by use.
  std::optional<spv::CooperativeMatrixUse> matrix_use;
  const std::uint32_t* stored = nullptr;  // By lane, for a write.
  std::vector<Taint> taints;

  std::uint64_t offset(std::uint32_t lane) const { return offsets[lane] + displacement; }
};

struct Barrier {
  const Instruction* site = nullptr;
  std::optional<spv::Scope> waits_for;  // Nothing for a memory barrier.
  bool orders_shared = false;
  bool orders_buffers = false;
};

// An instruction that all the lanes of each group must execute together, with the same values in `uniform`.
struct Collective {
  const Instruction* site = nullptr;
  std::uint32_t group_size = 0;
  std::span<const Reg> uniform;
};

// Where a cooperative matrix starts in memory, and how far apart its rows or columns are.
struct MatrixPlacement {
  const Instruction* site = nullptr;
  const Region* region = nullptr;
  std::uint32_t lane = 0;
  std::uint64_t offset = 0;
  std::uint64_t stride = 0;
  std::uint32_t alignment = 1;  // What the specification asks of both.
};

// A value that is open or undefined chooses what a lane does. The address of a plain load is no such choice: its
// doubt passes to the value.
struct Decision {
  enum class Of { kBranch, kAddress };

  const Instruction* site = nullptr;
  Of of = Of::kBranch;
  std::uint32_t lane = 0;
  Doubt doubt = kOpen;
};

class Listener {
 public:
  virtual ~Listener() = default;

  // Accesses are most of the events, so on_access() is called only for those who say here that they want it.
  virtual bool hears_accesses() const { return false; }

  virtual void on_start(const Workgroup& /*workgroup*/) {}
  // Before the access, for the lanes that are inside a region that may change.
  virtual void on_access(const Workgroup& /*workgroup*/, Access& /*access*/) {}
  // For the lanes that are outside their region, or misaligned. They read zero and write nothing, so only a read
  // may be tainted.
  virtual void on_stray_access(const Workgroup& /*workgroup*/, Access& /*access*/) {}
  virtual void on_matrix_placement(const Workgroup& /*workgroup*/, const MatrixPlacement& /*placement*/) {}
  virtual void on_barrier(const Workgroup& /*workgroup*/, const Barrier& /*barrier*/) {}
  virtual void on_collective(const Workgroup& /*workgroup*/, const Collective& /*collective*/) {}
  // `source` counts within the subgroup. Returns the doubt of the value that the lane gets.
  virtual Doubt on_inactive_lane(const Workgroup& /*workgroup*/, const Instruction& /*site*/, std::uint32_t /*lane*/,
                                 std::uint32_t /*source*/) {
    return kExact;
  }
  virtual void on_decision(const Workgroup& /*workgroup*/, const Decision& /*decision*/) {}
  virtual void on_end(const Workgroup& /*workgroup*/, WorkgroupResult& /*result*/) {}
};

}  // namespace vkvet::reference
