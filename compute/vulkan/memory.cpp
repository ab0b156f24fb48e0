// Makes buffers, and measures the memory that they can live in.

#include <algorithm>
#include <chrono>
#include <cstring>
#include <numeric>

#include "base/text/text.hpp"
#include "compute/vulkan/state.hpp"

namespace vkvet {
namespace {

constexpr int kTries = 3;

// Bytes a second, over as many pieces as fit in a few milliseconds: reading uncached memory can take 100 ns a byte.
double host_copy_speed(std::span<std::byte> target, std::span<const std::byte> source, bool all) {
  constexpr std::uint64_t kPieceBytes = 16 << 10;
  constexpr double kLongEnough = 0.003;
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> spent{};
  std::uint64_t done = 0;
  while (done < source.size() && (all || spent.count() < kLongEnough)) {
    const std::uint64_t count = std::min(kPieceBytes, source.size() - done);
    std::memcpy(&target[done], &source[done], count);
    done += count;
    spent = std::chrono::steady_clock::now() - start;
  }
  return static_cast<double>(done) / spent.count();
}

}  // namespace

Buffer Gpu::State::create_unbacked(std::uint64_t bytes, bool addressable) const {
  using enum vk::BufferUsageFlagBits;
  vk::BufferUsageFlags usage = eTransferSrc | eTransferDst | eStorageBuffer;
  if (has_uniform_buffers) {
    usage |= eUniformBuffer;
  }
  if (addressable) {
    usage |= eShaderDeviceAddress;
  }
  return {.handle = device.createBuffer({.size = bytes, .usage = usage})};
}

void Gpu::State::back(Buffer& buffer, std::uint32_t memory_type, bool addressable) const {
  const vk::MemoryAllocateFlagsInfo with_address{.flags = vk::MemoryAllocateFlagBits::eDeviceAddress};
  buffer.memory = device.allocateMemory({.pNext = addressable ? &with_address : nullptr,
                                         .allocationSize = buffer.handle.getMemoryRequirements().size,
                                         .memoryTypeIndex = memory_type});
  buffer.handle.bindMemory(buffer.memory, 0);
  if (addressable) {
    buffer.address = device.getBufferAddress({.buffer = buffer.handle});
  }
}

Buffer Gpu::State::allocate(std::uint64_t bytes, MemoryUse use, bool addressable) const {
  Buffer buffer = create_unbacked(bytes, addressable);
  const auto needs = buffer.handle.getMemoryRequirements();
  back(buffer, choose_memory_type(found.capabilities.memory_types, needs.memoryTypeBits, use, needs.size), addressable);
  if (use == MemoryUse::kStaging) {
    buffer.mapped = {static_cast<std::byte*>(buffer.memory.mapMemory(0, vk::WholeSize)), bytes};
  }
  return buffer;
}

std::optional<Buffer> Gpu::State::try_allocate(std::uint64_t bytes, std::uint32_t memory_type) const try {
  const MemoryType& memory = found.capabilities.memory_types.at(memory_type);
  Buffer buffer = create_unbacked(bytes, false);
  const bool is_allowed = (buffer.handle.getMemoryRequirements().memoryTypeBits >> memory_type & 1) != 0;
  if (!is_allowed || !is_ordinary(memory) || bytes > memory.heap_bytes / 2) {
    return std::nullopt;
  }
  back(buffer, memory_type, false);
  return buffer;
} catch (const vk::OutOfDeviceMemoryError&) {
  return std::nullopt;  // A desktop may well have filled the small heap that both sides can reach.
}

std::vector<Heap> Gpu::State::heaps() const {
  const bool has_budget = found.capabilities.has(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  vk::PhysicalDeviceMemoryBudgetPropertiesEXT budget;
  vk::PhysicalDeviceMemoryProperties2 memory{.pNext = has_budget ? &budget : nullptr};
  vkGetPhysicalDeviceMemoryProperties2(*physical, &static_cast<VkPhysicalDeviceMemoryProperties2&>(memory));
  std::vector<Heap> all;
  for (std::uint32_t heap = 0; heap < memory.memoryProperties.memoryHeapCount; ++heap) {
    const std::uint64_t bytes = memory.memoryProperties.memoryHeaps[heap].size;
    all.push_back({.bytes = bytes,
                   .budget_bytes = has_budget ? budget.heapBudget[heap] : bytes,
                   .used_bytes = budget.heapUsage[heap]});
  }
  return all;
}

std::uint64_t Gpu::free_bytes() const {
  const std::uint32_t type = choose_memory_type(state_->found.capabilities.memory_types, ~0U, MemoryUse::kTensor, 0);
  const Heap heap = state_->heaps().at(state_->physical.getMemoryProperties().memoryTypes[type].heapIndex);
  return heap.budget_bytes - std::min(heap.used_bytes, heap.budget_bytes);
}

std::shared_ptr<Buffer> Gpu::allocate(std::uint64_t bytes, bool addressable) const {
  return std::make_shared<Buffer>(state_->allocate(bytes, MemoryUse::kTensor, addressable));
}

std::shared_ptr<Buffer> Gpu::create_unbacked(std::uint64_t bytes) const {
  return std::make_shared<Buffer>(state_->create_unbacked(bytes, false));
}

std::shared_ptr<Buffer> Gpu::allocate_memory(std::uint64_t bytes) const {
  // Buffers of one usage may live in the same types, whatever their size.
  const std::uint32_t allowed = state_->create_unbacked(1, false).handle.getMemoryRequirements().memoryTypeBits;
  const auto type = choose_memory_type(state_->found.capabilities.memory_types, allowed, MemoryUse::kTensor, bytes);
  return std::make_shared<Buffer>(
      Buffer{.memory = state_->device.allocateMemory({.allocationSize = bytes, .memoryTypeIndex = type})});
}

std::optional<MemorySpeed> Gpu::memory_speed(std::uint32_t type, std::uint64_t bytes) const {
  std::optional<Buffer> buffer = state_->try_allocate(bytes, type);
  if (!buffer) {
    return std::nullopt;
  }
  if ((found().capabilities.memory_types[type].flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
    buffer->mapped = {static_cast<std::byte*>(buffer->memory.mapMemory(0, vk::WholeSize)), bytes};
  }
  const Buffer tensor = state_->allocate(bytes, MemoryUse::kTensor, false);
  const BufferView here{&*buffer, 0, bytes};
  const BufferView there{&tensor, 0, bytes};
  const auto copy_speed = [&](const BufferView& source, const BufferView& target) {
    return static_cast<double>(bytes) / submit([&](const Commands& commands) { commands.copy(source, target); });
  };
  const bool mapped = !buffer->mapped.empty();
  const vk::MappedMemoryRange everything{.memory = buffer->memory, .size = vk::WholeSize};
  std::vector<std::uint32_t> sent(buffer->mapped.size() / sizeof(std::uint32_t));
  std::iota(sent.begin(), sent.end(), type);
  std::vector<std::uint32_t> received = sent;  // What is too slow to read back stays right.

  MemorySpeed best;
  const auto keep = [](double& kept, double speed) { kept = std::max(kept, speed); };
  for (int tried = 0; tried < kTries; ++tried) {
    if (mapped) {
      keep(best.host_write, host_copy_speed(buffer->mapped, std::as_bytes(std::span(sent)), true));
      state_->device.flushMappedMemoryRanges(everything);
    }
    keep(best.device_read, copy_speed(here, there));
    submit([&](const Commands& commands) { commands.fill(here, kPoison); });
    keep(best.device_write, copy_speed(there, here));
    if (mapped) {
      state_->device.invalidateMappedMemoryRanges(everything);
      keep(best.host_read, host_copy_speed(std::as_writable_bytes(std::span(received)), buffer->mapped, false));
    }
    if (received != sent) {
      throw JobEnded(Outcome::kWrong, formatted("bytes changed on their way to the device and back through {}",
                                                describe_memory_type(found().capabilities.memory_types, type)));
    }
  }
  return best;
}

}  // namespace vkvet
