// Follows buffers: where they lie in memory, and at which address.

#include "probe/capture/layer/state.hpp"

namespace vkvet::capture {
namespace {

// The layer must be able to copy from every buffer that a dispatch may read.
VkResult create_buffer(VkDevice device, const VkBufferCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkBuffer* buffer) noexcept {
  VkBufferCreateInfo copyable = *info;
  copyable.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
  // This structure overrides `usage`. Programs put it first in the chain, the only place where it can be replaced.
  VkBufferUsageFlags2CreateInfo wide_usage{};
  const auto* given =
      find_in_chain<VkBufferUsageFlags2CreateInfo>(info->pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO);
  bool can_copy = given == nullptr || (given->usage & VK_BUFFER_USAGE_2_TRANSFER_SRC_BIT) != 0;
  if (given != nullptr && given == info->pNext) {
    wide_usage = *given;
    wide_usage.usage |= VK_BUFFER_USAGE_2_TRANSFER_SRC_BIT;
    copyable.pNext = &wide_usage;
    can_copy = true;
  }
  const VkResult result = VKVET_NEXT(device, vkCreateBuffer)(device, &copyable, allocator, buffer);
  if (result == VK_SUCCESS && can_copy) {
    LockedState(device)->buffers[*buffer] = std::make_shared<Buffer>(Buffer{.handle = *buffer, .size = info->size});
  }
  return result;
}

void destroy_buffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks* allocator) noexcept {
  LockedState(device)->buffers.erase(buffer);
  VKVET_NEXT(device, vkDestroyBuffer)(device, buffer, allocator);
}

void note_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  const LockedState state(device);
  if (const auto found = state->buffers.find(buffer); found != state->buffers.end()) {
    found->second->memory = memory;
    found->second->memory_offset = offset;
  }
}

VkResult bind_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) noexcept {
  note_memory(device, buffer, memory, offset);
  return VKVET_NEXT(device, vkBindBufferMemory)(device, buffer, memory, offset);
}

VkResult bind_memory2(VkDevice device, std::uint32_t count, const VkBindBufferMemoryInfo* infos) noexcept {
  for (const VkBindBufferMemoryInfo& info : std::span(infos, count)) {
    note_memory(device, info.buffer, info.memory, info.memoryOffset);
  }
  return VKVET_NEXT_OR_KHR(device, vkBindBufferMemory2)(device, count, infos);
}

VkDeviceAddress get_address(VkDevice device, const VkBufferDeviceAddressInfo* info) noexcept {
  const VkDeviceAddress address = VKVET_NEXT_OR_KHR(device, vkGetBufferDeviceAddress)(device, info);
  const LockedState state(device);
  if (const auto found = state->buffers.find(info->buffer); found != state->buffers.end()) {
    found->second->address = address;
  }
  return address;
}

}  // namespace

std::vector<layer::Hook> buffer_hooks() {
  return {{"vkCreateBuffer", create_buffer},           {"vkDestroyBuffer", destroy_buffer},
          {"vkBindBufferMemory", bind_memory},         {"vkBindBufferMemory2", bind_memory2},
          {"vkBindBufferMemory2KHR", bind_memory2},    {"vkGetBufferDeviceAddress", get_address},
          {"vkGetBufferDeviceAddressKHR", get_address}};
}

}  // namespace vkvet::capture
