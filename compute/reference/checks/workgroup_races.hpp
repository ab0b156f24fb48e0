#pragma once

// Races between workgroups, which nothing in a dispatch can order but atomics. They are found by comparing what each
// workgroup read and wrote when it ran alone.

#include "compute/reference/checks/hazard_log.hpp"

namespace vkvet::reference {

// Bytes that another workgroup writes.
struct ForeignWrite {
  ByteRange bytes;
  WorkgroupId writer{};
};

// For each workgroup, the bytes that it reads and another changes, and those that both write. Sorted.
struct Conflicts {
  std::vector<ForeignWrite> under_reads;
  std::vector<ForeignWrite> under_writes;
  std::vector<ForeignWrite> under_equal_writes;

  bool empty() const { return under_reads.empty() && under_writes.empty() && under_equal_writes.empty(); }
};

// In the order of the workgroups.
std::vector<Conflicts> find_conflicts(const Dispatch& dispatch, std::span<const WorkgroupResult> workgroups);

// Records what a workgroup reads. When a workgroup with conflicts runs again, it reports the accesses that cause them.
class WorkgroupRaceCheck : public Listener {
 public:
  explicit WorkgroupRaceCheck(HazardLog& log) : log_(&log) {}

  // For the next runs. May be null.
  void expect(const Conflicts* conflicts) { conflicts_ = conflicts; }
  std::vector<ByteRange> take_reads();

  bool hears_accesses() const override { return true; }
  void on_start(const Workgroup& workgroup) override;
  void on_access(const Workgroup& workgroup, Access& access) override;

 private:
  void record_reads(const Access& access);
  void report(const Workgroup& workgroup, Access& access, const std::vector<ForeignWrite>& writes, bool taints);

  HazardLog* log_;
  const Conflicts* conflicts_ = nullptr;
  std::vector<ByteRange> reads_;
  std::size_t merged_reads_ = 0;
};

}  // namespace vkvet::reference
