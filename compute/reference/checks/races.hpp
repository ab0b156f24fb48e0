#pragma once

#include "compute/reference/checks/hazard_log.hpp"
#include "compute/reference/checks/ordering.hpp"

namespace vkvet::reference {

// Races between the invocations of one workgroup, on shared memory and on buffers.
//
// A read that races with an earlier write is made undefined at once. One that races with a later write has been used
// by the time that shows. So the workgroup must then run again, and this time the read is made undefined too.
//
// Most shaders either read or write a shared variable between two barriers, and write each byte of a buffer once
// without reading it. Such accesses need no record. When a shader first does otherwise, the workgroup also runs again,
// and they are recorded from then on.
class RaceCheck : public Listener {
 public:
  RaceCheck(const Program& program, HazardLog& log);

  // Call it after each run of a workgroup, and run the same one again while it is true.
  bool needs_another_run(const Workgroup& workgroup);

  bool hears_accesses() const override { return true; }
  void on_start(const Workgroup& workgroup) override;
  void on_barrier(const Workgroup& workgroup, const Barrier& barrier) override;
  void on_access(const Workgroup& workgroup, Access& access) override;

 private:
  using Actor = Ordering::Actor;
  using Time = Ordering::Time;

  struct Stamp {
    std::uint64_t time : Ordering::kTimeBits = 0;
    std::uint64_t actor : Ordering::kActorBits = 0;
    std::uint64_t instruction : std::bit_width(Module::kMostWords - 1) = 0;
  };

  // The latest accesses to the smallest unit of memory that the shader uses. Two readers that are as far apart as any
  // are enough: a write that races with some reader races with one of them.
  struct History {
    Stamp write;
    Stamp read;
    Stamp other_read;
    bool write_was_atomic = false;
    bool write_changed_nothing = false;
  };

  struct SharedVariable {
    Time last_write = 0;
    Time last_unrecorded_read = 0;
    bool records_reads = false;
  };

  // A write that raced with earlier reads. Times count from the workgroup's start.
  struct Overwrite {
    Stamp write;
    Time after_workgroup_barrier = 0;
    Time after_subgroup_barrier = 0;
  };

  using Unit = std::uint64_t;  // The memory's number and the unit's in one.

  History& buffer_history(Unit unit);
  Stamp stamp(const Access& access, std::uint32_t lane) const;
  template <class Visit>
  void for_each_unit(Access& access, Visit visit);

  // These return whether the access needs no further check.
  bool note_shared_access(const Access& access);
  bool note_buffer_access(const Access& access);
  void check_reads(const Workgroup& workgroup, Access& access);
  void check_writes(const Workgroup& workgroup, Access& access);
  void check_against_readers(const Workgroup& workgroup, const Access& access, std::uint32_t lane, Unit unit,
                             const History& history, bool changes_value);
  void taint_overwritten_reads(const Workgroup& workgroup, Access& access);
  Doubt note(const Workgroup& workgroup, const Access& access, std::uint32_t lane, Stamp other, const char* how);

  static constexpr std::size_t kUnitsInPage = 64;

  HazardLog* log_;
  Ordering ordering_;
  int shared_shift_ = 2;  // Of bytes to units.
  int buffer_shift_ = 2;
  std::vector<History> shared_;
  std::map<std::uint64_t, SharedVariable> shared_variables_;  // By start, so that those which alias are one.
  std::unordered_map<Unit, std::array<History, kUnitsInPage>> buffer_pages_;
  Unit last_page_number_ = ~Unit{0};
  History* last_page_ = nullptr;
  std::multimap<Unit, Overwrite> overwrites_;
  bool records_buffers_;
  bool missed_accesses_ = false;
  bool taints_overwritten_reads_ = false;
};

}  // namespace vkvet::reference
