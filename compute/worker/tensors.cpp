#include "compute/worker/tensors.hpp"

#include <mutex>
#include <set>
#include <utility>

#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

// Small enough to stay in a core's cache between the copy and the check.
constexpr std::uint64_t kBlockBytes = 4 << 20;
constexpr std::uint64_t kLeastBlockBytes = kBlockBytes / 8;  // Less is not worth a thread and a submission.
constexpr std::uint64_t kFillBytes = 64 << 20;

// Like staging buffers, the small tensors beside a buffer of just the allowed size do not count against it.
constexpr std::uint64_t kSundryBytes = 1 << 20;

// Filling is the cheapest of the passes over an output, which is also computed, copied and checked.
constexpr double kFillShare = 0.25;

std::byte poison_at(std::uint64_t offset) { return static_cast<std::byte>(kPoison >> (offset % 4 * 8)); }

bool is_poison(std::span<const std::byte> bytes, std::uint64_t offset) {
  return std::ranges::all_of(bytes, [&](std::byte byte) { return byte == poison_at(offset++); });
}

std::string hexadecimal(std::byte byte) { return formatted("byte {:#04x}", static_cast<unsigned>(byte)); }

// What follows the elements in their buffer.
BufferView rear_guard(const Slice& slice, const BufferView& view) {
  return {view.buffer, view.offset + view.bytes, slice.buffer_bytes() - view.offset - view.bytes};
}

}  // namespace

Tensors::Block Tensors::block_of(const Slice& slice, const BufferView& view, Interval elements) {
  return {{view.buffer, view.offset + elements.first * slice.element_bytes, elements.count * slice.element_bytes},
          slice.first + elements.first,
          slice.tensor};
}

void Tensors::add_blocks(std::vector<Block>& blocks, const Slice& slice, const BufferView& view, std::uint64_t grain,
                         std::uint64_t least_bytes) {
  // A small tensor is cut finer, so that several threads share it.
  const std::uint64_t bytes = std::clamp(slice.bytes() / host_threads(), least_bytes, kBlockBytes);
  const std::uint64_t grains = std::max<std::uint64_t>(bytes / slice.element_bytes / grain, 1);
  for (const Interval elements : runs_of(slice.count, grains * grain)) {
    blocks.push_back(block_of(slice, view, elements));
  }
}

std::shared_ptr<Buffer> Tensors::make(const Key& key) const {
  const std::uint64_t bytes = key.slice.buffer_bytes();
  if (key.slice.of == Slice::Of::kUnbacked) {
    return gpu_->create_unbacked(bytes);
  }
  return key.slice.of == Slice::Of::kMemory ? gpu_->allocate_memory(bytes) : gpu_->allocate(bytes, key.addressable);
}

void Tensors::make_room(const std::vector<Key>& keys) {
  std::uint64_t needed = 0;
  for (const Key& key : keys) {
    needed += key.slice.memory_bytes();
  }
  if (!allowance_) {
    allowance_ = gpu_->free_bytes() / 2;
  }
  if (needed > *allowance_ + kSundryBytes) {
    throw JobEnded(SkipReason::kTooLarge,
                   formatted("too large here: it needs {}, and half of the free device memory is {}",
                             format_bytes(needed), format_bytes(*allowance_)));
  }
  const auto is_spare = [&](const auto& held) { return std::ranges::find(keys, held.first) == keys.end(); };
  std::uint64_t spare = 0;
  for (const auto& held : buffers_) {
    spare += is_spare(held) ? held.first.slice.memory_bytes() : 0;
  }
  const std::uint64_t most_allocations = *gpu_->found().capabilities.limit("maxMemoryAllocationCount") / 2;
  if (needed + spare > *allowance_ || buffers_.size() + keys.size() > most_allocations) {
    std::erase_if(buffers_, is_spare);
  }
}

std::vector<BufferView> Tensors::provide(const Plan& plan, Data data, JobMonitor& monitor) {
  std::vector<Key> keys;
  keys.reserve(plan.slices.size());
  for (const Slice& slice : plan.slices) {
    keys.push_back({slice, slice.of == Slice::Of::kInput ? data : Data()});
  }
  for (const Dispatch& dispatch : plan.dispatches) {
    for (const std::size_t index : dispatch.slices) {
      keys[index].addressable |= dispatch.program.by_address;
    }
  }
  make_room(keys);

  // New buffers are kept only once they hold their values.
  decltype(buffers_) added;
  std::vector<BufferView> views;
  std::vector<BufferView> guards;
  std::vector<Block> blocks;
  for (const Key& key : keys) {
    const Slice& slice = key.slice;
    const bool held = buffers_.contains(key);
    if (!held) {
      added[key] = make(key);
    }
    const auto& buffer = held ? buffers_.at(key) : added.at(key);
    views.push_back({buffer.get(), slice.is_guarded() ? kGuardBytes : 0, slice.bytes()});
    monitor.heartbeat();
    if (!held && slice.of == Slice::Of::kInput) {
      // A shader that reads past an input then computes NaN.
      const std::uint64_t last_word = (kGuardBytes + slice.bytes()) / 4 * 4;
      guards.push_back({buffer.get(), 0, kGuardBytes});
      guards.push_back({buffer.get(), last_word, slice.buffer_bytes() - last_word});
      add_blocks(blocks, slice, views.back(), problem_->inputs[slice.tensor].grain, kLeastBlockBytes);
    }
  }
  if (!guards.empty()) {
    gpu_->submit([&](const Commands& commands) {
      std::ranges::for_each(guards, [&](const BufferView& guard) { commands.fill(guard, kPoison); });
    });
  }
  const Stopwatch uploading;
  parallel_for(blocks.size(), [&](std::size_t i) {
    const Block& block = blocks[i];
    gpu_->write(block.view, [&](auto bytes) { problem_->generate(block.tensor, data, block.first, bytes); });
    monitor.heartbeat();
    monitor.expect(uploading, static_cast<double>(i + host_threads()) / static_cast<double>(blocks.size()));
  });
  buffers_.merge(added);
  return views;
}

void Tensors::poison(const Plan& plan, std::span<const BufferView> views, JobMonitor& monitor) const {
  std::vector<BufferView> pieces;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (plan.slices[i].of != Slice::Of::kInput && plan.slices[i].is_guarded()) {
      for (const auto [offset, bytes] : runs_of(plan.slices[i].buffer_bytes(), kFillBytes)) {
        pieces.push_back({views[i].buffer, offset, bytes});
      }
    }
  }
  const Stopwatch filling;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    gpu_->submit([&](const Commands& commands) { commands.fill(pieces[i], kPoison); });
    monitor.heartbeat();
    monitor.expect(filling, kFillShare * static_cast<double>(i + 1) / static_cast<double>(pieces.size()));
  }
}

std::optional<Mismatch> Tensors::inspect(const std::vector<Block>& blocks, Check& check, JobMonitor& monitor) const {
  const std::uint32_t element_bytes = problem_->output.element_bytes;
  std::mutex mutex;
  std::optional<Mismatch> first;
  parallel_for(blocks.size(), [&](std::size_t i) {
    const Block& block = blocks[i];
    if (const std::scoped_lock lock(mutex); first && std::cmp_less(first->index, block.first)) {
      return;
    }
    gpu_->read(block.view, [&](std::span<const std::byte> bytes) {
      auto found = check.inspect(block.first, bytes);
      if (!found) {
        return;
      }
      const std::uint64_t offset = (static_cast<std::uint64_t>(found->index) - block.first) * element_bytes;
      if (is_poison(bytes.subspan(offset, element_bytes), block.view.offset + offset)) {
        found->kind = "unwritten";
      }
      if (const std::scoped_lock lock(mutex); !first || found->index < first->index) {
        first = found;
      }
    });
    monitor.heartbeat();
  });
  return first;
}

std::optional<Mismatch> Tensors::inspect_guards(const Slice& slice, const BufferView& view) const {
  std::optional<Mismatch> found;
  for (const BufferView& guard : {rear_guard(slice, view), BufferView{view.buffer, 0, kGuardBytes}}) {
    gpu_->read(guard, [&](std::span<const std::byte> bytes) {
      for (std::uint64_t i = 0; i < bytes.size() && !found; ++i) {
        if (const std::uint64_t offset = guard.offset + i; bytes[i] != poison_at(offset)) {
          const auto index = slice.first + offset / slice.element_bytes - kGuardBytes / slice.element_bytes;
          found = {"guard", static_cast<std::int64_t>(index), hexadecimal(poison_at(offset)), hexadecimal(bytes[i])};
        }
      }
    });
  }
  return found;
}

std::optional<Mismatch> Tensors::inspect(const Plan& plan, std::span<const BufferView> views, Check& check,
                                         JobMonitor& monitor) const {
  std::vector<Block> blocks;
  std::uint64_t covered = 0;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (plan.slices[i].of == Slice::Of::kOutput) {
      add_blocks(blocks, plan.slices[i], views[i], problem_->output.grain, check.is_costly() ? 1 : kLeastBlockBytes);
      covered += plan.slices[i].count;
    }
  }
  if (covered != problem_->output.elements) {
    throw std::logic_error("the plan's slices do not tile the output");
  }
  auto found = inspect(blocks, check, monitor);
  for (std::size_t i = 0; i < views.size() && !found; ++i) {
    if (plan.slices[i].of == Slice::Of::kOutput) {
      found = inspect_guards(plan.slices[i], views[i]);
    }
  }
  return found;
}

std::optional<Mismatch> Tensors::sample(const Plan& plan, std::span<const BufferView> views, Check& check,
                                        JobMonitor& monitor) const {
  const std::uint64_t grain = problem_->output.grain;
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Slice& slice = plan.slices[i];
    if (slice.of == Slice::Of::kOutput) {
      const std::uint64_t last = slice.count / grain - 1;
      for (const std::uint64_t row : std::set{std::uint64_t{0}, last / 2, last}) {
        blocks.push_back(block_of(slice, views[i], {row * grain, grain}));
      }
    }
  }
  return inspect(blocks, check, monitor);
}

}  // namespace vkvet
