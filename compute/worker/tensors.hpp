#pragma once

#include "compute/kernels/common/kernel.hpp"
#include "compute/vulkan/gpu.hpp"
#include "compute/worker/job_monitor.hpp"

namespace vkvet {

// The device's buffers for one problem. Tensors stream to and from them in blocks, and are never whole on the host.
// Buffers are kept for the problem's next variant while there is room.
class Tensors {
 public:
  Tensors(const Gpu& gpu, const Problem& problem) : gpu_(&gpu), problem_(&problem) {}

  // The elements of each of the plan's slices, with the inputs in place. Valid until the next call. Throws JobEnded,
  // as skipped, if they would take more than half of the device's free memory.
  std::vector<BufferView> provide(const Plan& plan, Data data, JobMonitor& monitor);

  // Poisons the output and the scratch buffers, so that nothing an earlier run wrote can pass for this one's.
  void poison(const Plan& plan, std::span<const BufferView> views, JobMonitor& monitor) const;

  // The first element that is wrong or unwritten, or failing that the first write outside the output.
  std::optional<Mismatch> inspect(const Plan& plan, std::span<const BufferView> views, Check& check,
                                  JobMonitor& monitor) const;

  // Shows the check the start, the middle and the end of each slice of the output.
  std::optional<Mismatch> sample(const Plan& plan, std::span<const BufferView> views, Check& check,
                                 JobMonitor& monitor) const;

 private:
  struct Key {
    Slice slice;
    Data data;  // Of an input.
    bool addressable = false;

    auto operator<=>(const Key&) const = default;
  };

  // Some elements of one slice.
  struct Block {
    BufferView view;
    std::uint64_t first;
    std::size_t tensor;
  };

  std::shared_ptr<Buffer> make(const Key& key) const;
  void make_room(const std::vector<Key>& keys);
  std::optional<Mismatch> inspect(const std::vector<Block>& blocks, Check& check, JobMonitor& monitor) const;
  std::optional<Mismatch> inspect_guards(const Slice& slice, const BufferView& view) const;

  static Block block_of(const Slice& slice, const BufferView& view, Interval elements);
  static void add_blocks(std::vector<Block>& blocks, const Slice& slice, const BufferView& view, std::uint64_t grain,
                         std::uint64_t least_bytes);

  const Gpu* gpu_;
  const Problem* problem_;
  std::map<Key, std::shared_ptr<Buffer>> buffers_;
  std::optional<std::uint64_t> allowance_;
};

}  // namespace vkvet
