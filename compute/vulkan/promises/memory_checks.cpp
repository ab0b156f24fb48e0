// The promises about memory.

#include <algorithm>
#include <cstdlib>

#include "base/text/text.hpp"
#include "compute/vulkan/promises/checks.hpp"
#include "compute/vulkan/runtime_folder.hpp"

namespace vkvet::promises {
namespace {

void check_mapping_of(const Gpu::State& gpu, const Buffer& buffer, std::uint32_t type) {
  const std::uint64_t alignment = *gpu.found.capabilities.limit("minMemoryMapAlignment");
  const auto map_from = [&](std::uint64_t offset) {
    auto* pointer = static_cast<std::byte*>(buffer.memory.mapMemory(offset, vk::WholeSize));
    if (const std::uint64_t excess = (reinterpret_cast<std::uintptr_t>(pointer) - offset) % alignment; excess != 0) {
      throw JobEnded(Outcome::kWrong,
                     formatted("vkMapMemory gave a pointer {} bytes past a multiple of minMemoryMapAlignment, which is "
                               "{}, for {}",
                               excess, alignment, describe_memory_type(gpu.found.capabilities.memory_types, type)));
    }
    return std::span(pointer, kBytes - offset);
  };
  write_pattern(map_from(0));
  gpu.device.flushMappedMemoryRanges(vk::MappedMemoryRange{.memory = buffer.memory, .size = vk::WholeSize});
  buffer.memory.unmapMemory();

  const std::span<std::byte> rest = map_from(kGroupBytes);
  gpu.device.invalidateMappedMemoryRanges(
      vk::MappedMemoryRange{.memory = buffer.memory, .offset = kGroupBytes, .size = vk::WholeSize});
  expect_pattern(rest.first(kGroupBytes), kLanes, 0, "mapping memory again from an offset");
}

void check_mapping_of_each_type(const Gpu::State& gpu) {
  // Allocators treat small and large requests differently, and any one pointer may be aligned by chance.
  constexpr std::array<std::uint64_t, 6> kSizes{kBytes,          kBytes + 4, kBytes + 20,
                                                3 * kBytes + 36, 1 << 20,    (2 << 20) + 4};
  const std::vector<MemoryType>& types = gpu.found.capabilities.memory_types;
  for (std::uint32_t type = 0; type < types.size(); ++type) {
    if ((types[type].flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) == 0) {
      continue;
    }
    std::vector<Buffer> held;
    for (const std::uint64_t bytes : kSizes) {
      if (auto buffer = gpu.try_allocate(bytes, type)) {
        held.push_back(std::move(*buffer));
        check_mapping_of(gpu, held.back(), type);
      }
    }
  }
}

// Containers and services have no runtime folder. The worker provides one, and would otherwise never see this.
void check_mapping_without_runtime_folder(const Gpu::State& gpu) try {
  const WithoutRuntimeFolder without;
  check_mapping_of_each_type(Gpu::State(gpu.found.index));
} catch (const JobEnded& broken) {
  throw JobEnded(broken.outcome,
                 formatted("unless {} names a folder, {}", kRuntimeFolderVariable, std::string_view(broken.what())));
} catch (const vk::SystemError&) {
  return;  // A driver may refuse to work so.
}

[[noreturn]] void throw_not_importable(std::string_view why) {
  throw JobEnded(Outcome::kUnsupported, concat("the driver does not import this program's memory: ", why));
}

// A driver may refuse any of this.
Buffer import_host_memory(const Gpu::State& gpu, std::span<std::byte> bytes, std::uint64_t buffer_bytes) try {
  constexpr auto kHandle = vk::ExternalMemoryHandleTypeFlagBits::eHostAllocationEXT;
  constexpr auto kUsage = vk::BufferUsageFlagBits::eStorageBuffer;
  const auto abilities = gpu.physical.getExternalBufferProperties({.usage = kUsage, .handleType = kHandle})
                             .externalMemoryProperties.externalMemoryFeatures;
  if (!(abilities & vk::ExternalMemoryFeatureFlagBits::eImportable) ||
      (abilities & vk::ExternalMemoryFeatureFlagBits::eDedicatedOnly)) {
    throw_not_importable("not for an ordinary storage buffer");
  }
  const vk::ExternalMemoryBufferCreateInfo external{.handleTypes = kHandle};
  Buffer buffer{.handle = gpu.device.createBuffer({.pNext = &external, .size = buffer_bytes, .usage = kUsage})};
  const vk::MemoryRequirements needs = buffer.handle.getMemoryRequirements();
  const std::uint32_t allowed =
      needs.memoryTypeBits & gpu.device.getMemoryHostPointerPropertiesEXT(kHandle, bytes.data()).memoryTypeBits;
  const std::vector<MemoryType>& types = gpu.found.capabilities.memory_types;
  for (std::uint32_t type = 0; type < types.size() && needs.size <= bytes.size(); ++type) {
    const bool is_coherent = (types[type].flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
    if ((allowed >> type & 1) != 0 && is_coherent && is_ordinary(types[type])) {
      const vk::ImportMemoryHostPointerInfoEXT import{.handleType = kHandle, .pHostPointer = bytes.data()};
      buffer.memory =
          gpu.device.allocateMemory({.pNext = &import, .allocationSize = bytes.size(), .memoryTypeIndex = type});
      buffer.handle.bindMemory(buffer.memory, 0);
      return buffer;
    }
  }
  throw_not_importable("not as coherent memory");
} catch (const vk::InvalidExternalHandleError& error) {
  throw_not_importable(error.what());
}

}  // namespace

void check_mapping(const Gpu::State& gpu) {
  check_mapping_of_each_type(gpu);
  if (gpu.found.device.type == "cpu") {
    check_mapping_without_runtime_folder(gpu);
  }
}

void check_imported_host_memory(const Gpu& gpu, const Gpu::State& state) {
  // With room for a driver that wants more than the buffer's size.
  constexpr std::uint64_t kLeastBytes = 1 << 20;
  const std::uint64_t alignment = *gpu.found().capabilities.limit("minImportedHostPointerAlignment");
  const std::uint64_t size = round_up(kLeastBytes, alignment);
  const std::unique_ptr<void, decltype(&std::free)> allocation(std::aligned_alloc(alignment, size), &std::free);
  if (!allocation) {
    throw std::bad_alloc();
  }
  const std::span bytes(static_cast<std::byte*>(allocation.get()), size);
  const Buffer buffer = import_host_memory(state, bytes, 2 * kBytes);
  // After the import, so that a driver which only copied the memory shows.
  write_pattern(bytes.first(kBytes));
  write_poison(bytes.subspan(kBytes, kBytes));

  const auto pipeline = gpu.compile(increment_program(kLanes));
  const std::array<BufferView, 2> halves{{{&buffer, 0, kBytes}, {&buffer, kBytes, kBytes}}};
  const auto dispatch = gpu.bind(*pipeline, halves, {});
  gpu.submit([&](const Commands& commands) { commands.dispatch(*dispatch, {0, kGroups}); });
  expect_pattern(bytes.subspan(kBytes, kBytes), 0, 1, "a dispatch on imported host memory");
}

// A budget of zero is forbidden too, but other programs may have filled the heap, so it is only told.
void check_memory_budget(const Gpu::State& gpu, Result& result) {
  const std::vector<Heap> heaps = gpu.heaps();
  for (std::size_t index = 0; index < heaps.size(); ++index) {
    const Heap& heap = heaps[index];
    if (heap.budget_bytes > heap.bytes) {
      throw JobEnded(Outcome::kWrong,
                     formatted("heap {} has {} bytes, and a budget of {}", index, heap.bytes, heap.budget_bytes));
    }
    if (heap.budget_bytes == 0) {
      result.traits[formatted("budget of heap {}", index)] = "zero";
    }
  }
}

}  // namespace vkvet::promises
