#pragma once

#include <chrono>

#include "compute/reference/cases.hpp"
#include "compute/reference/judging/written_values.hpp"
#include "compute/reference/plans/plan_memory.hpp"

namespace vkvet::reference {

// Executes one of our plans on the reference, a dispatch at a time.
class PlanRun {
 public:
  // The host gives a plan no more memory than this.
  static constexpr std::uint64_t kMostBytes = std::uint64_t{2} << 30;

  // The arguments must outlive this.
  PlanRun(const Problem& problem, const Variant& variant, const Plan& plan, std::uint32_t seed, const Target& target,
          double seconds);

  // Runs the dispatches in order, and then the host's check. It stops at a fault, and at a dispatch that would not end
  // in time, of which it runs a sample. `before_each` is called when memory() holds a dispatch's inputs.
  VariantCheck run_all(const std::function<void(const vkvet::Dispatch&)>& before_each = {});

  // Has run_all() keep the value that it writes to an element of the output, with its bound.
  void watch(std::int64_t element) { watched_ = memory_.place_of_output(element); }
  const std::optional<WrittenValue>& watched_value() const { return watched_value_; }

  // For a plan that run_all() could not finish: looks among the dispatches that write the output for the workgroup
  // that writes a place. Nothing if they depend on others that did not run, or if the time ends first.
  std::optional<Execution> run_writer_of(std::int64_t element);

  const PlanMemory& memory() const { return memory_; }

 private:
  double seconds_left() const;
  Execution execute_some(const vkvet::Dispatch& dispatch, std::span<const WorkgroupId> workgroups) const;
  DispatchCheck run_dispatch(const vkvet::Dispatch& dispatch);
  void run_transfers_up_to(int stage);
  std::optional<Execution> search(const vkvet::Dispatch& dispatch, PlanMemory::Place place) const;

  const Problem* problem_;
  const Variant* variant_;
  const Plan* plan_;
  Data data_;
  const Target* target_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double seconds_;
  PlanMemory memory_;
  bool fits_whole_;
  std::size_t dispatches_done_ = 0;
  std::optional<int> transfers_done_to_stage_;
  std::optional<PlanMemory::Place> watched_;
  std::optional<WrittenValue> watched_value_;
};

// The written value that has a byte at the place.
std::optional<WrittenValue> value_written_at(const Execution& execution, PlanMemory::Place place);

}  // namespace vkvet::reference
