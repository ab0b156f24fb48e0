// Breaks one of the promises that Vulkan makes outside shaders, as a driver might.

#include <span>

#include "tests/fault_layer/script.hpp"

namespace vkvet::layer {
namespace {

// Rounds each offset down to 256 bytes.
void update_descriptors(VkDevice device, std::uint32_t count, const VkWriteDescriptorSet* writes,
                        std::uint32_t /*copy_count*/, const VkCopyDescriptorSet* /*copies*/) {
  for (VkWriteDescriptorSet write : std::span(writes, count)) {
    VkDescriptorBufferInfo range = *write.pBufferInfo;
    range.offset -= range.offset % 256;
    write.pBufferInfo = &range;
    next<PFN_vkUpdateDescriptorSets>(device, "vkUpdateDescriptorSets")(device, 1, &write, 0, nullptr);
  }
}

// Ignores the offset.
VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize /*offset*/, VkDeviceSize size,
                    VkMemoryMapFlags flags, void** data) {
  return next<PFN_vkMapMemory>(device, "vkMapMemory")(device, memory, 0, size, flags, data);
}

// Allocates memory of its own where it should import the program's.
VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                         VkDeviceMemory* memory) {
  VkMemoryAllocateInfo plain = *info;
  plain.pNext = nullptr;
  return next<PFN_vkAllocateMemory>(device, "vkAllocateMemory")(device, &plain, allocator, memory);
}

// Keeps to the first descriptors that were pushed.
void push_descriptors(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout, std::uint32_t set,
                      std::uint32_t count, const VkWriteDescriptorSet* writes) {
  if (writes->pBufferInfo->offset == 0) {
    const auto push = next<PFN_vkCmdPushDescriptorSetKHR>(commands, "vkCmdPushDescriptorSetKHR");
    push(commands, point, layout, set, count, writes);
  }
}

// Counts in 32 bits.
VkResult get_counter(VkDevice device, VkSemaphore semaphore, std::uint64_t* value) {
  const VkResult result =
      next<PFN_vkGetSemaphoreCounterValue>(device, "vkGetSemaphoreCounterValue")(device, semaphore, value);
  *value &= UINT32_MAX;
  return result;
}

// Loses the commands of a submission that waits for a binary semaphore.
VkResult submit(VkQueue queue, std::uint32_t /*count*/, const VkSubmitInfo* submits, VkFence fence) {
  VkSubmitInfo changed = *submits;
  if (changed.waitSemaphoreCount > 0 && changed.pNext == nullptr) {
    changed.commandBufferCount = 0;
  }
  return next<PFN_vkQueueSubmit>(queue, "vkQueueSubmit")(queue, 1, &changed, fence);
}

// Promises more than the heap has.
void get_budget(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties2* memory) {
  next<PFN_vkGetPhysicalDeviceMemoryProperties2>(physical, "vkGetPhysicalDeviceMemoryProperties2")(physical, memory);
  if (auto* budget = static_cast<VkPhysicalDeviceMemoryBudgetPropertiesEXT*>(memory->pNext)) {
    budget->heapBudget[0] = memory->memoryProperties.memoryHeaps[0].size + 1;
  }
}

}  // namespace

void break_promise(Hooks& hooks) {
  const std::string promise = script().value("broken_promise", "");
  const auto replace = [&](const char* name, std::vector<Hook>& among, const Hook& hook) {
    if (promise == name) {
      std::erase_if(among, [&](const Hook& other) { return std::string_view(other.name) == hook.name; });
      among.push_back(hook);
    }
  };
  replace("binding_offsets", hooks.device, {"vkUpdateDescriptorSets", update_descriptors});
  replace("mapping", hooks.device, {"vkMapMemory", map_memory});
  replace("imported_host_memory", hooks.device, {"vkAllocateMemory", allocate_memory});
  replace("push_descriptors", hooks.device, {"vkCmdPushDescriptorSetKHR", push_descriptors});
  replace("timeline_semaphores", hooks.device, {"vkGetSemaphoreCounterValue", get_counter});
  replace("transfer_queue", hooks.device, {"vkQueueSubmit", submit});
  replace("memory_budget", hooks.instance, {"vkGetPhysicalDeviceMemoryProperties2", get_budget});
}

}  // namespace vkvet::layer
