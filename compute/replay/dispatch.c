/* Binds the buffers, and runs the dispatch. */
#include "replay.h"

static void bind_sets(VkDevice device, VkCommandBuffer commands, const Description* description,
                      const Pipeline* pipeline, const Buffer* buffers) {
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMostItems},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kMostItems}};
  const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = pipeline->set_count,
                                           .poolSizeCount = 2,
                                           .pPoolSizes = sizes};
  VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                      .descriptorSetCount = pipeline->set_count,
                                      .pSetLayouts = pipeline->set_layouts};
  CHECK(vkCreateDescriptorPool(device, &pool, NULL, &info.descriptorPool));
  VkDescriptorSet sets[kMostSets];
  CHECK(vkAllocateDescriptorSets(device, &info, sets));
  for (uint32_t index = 0; index < description->binding_count; ++index) {
    const Binding* binding = &description->bindings[index];
    require(binding->bytes > 0 && binding->buffer < description->buffer_count, "a binding has no buffer");
    const VkDescriptorBufferInfo range = {buffers[binding->buffer].on_device, binding->offset, binding->bytes};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = sets[binding->set],
                                        .dstBinding = binding->binding,
                                        .dstArrayElement = binding->element,
                                        .descriptorCount = 1,
                                        .descriptorType = binding->type,
                                        .pBufferInfo = &range};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  }
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->layout, 0, pipeline->set_count, sets, 0,
                          NULL);
}

/* What pointed into a buffer where the description has it must point into ours. Any other value stays. */
static uint64_t relocated(VkDevice device, const Description* description, const Buffer* buffers, uint64_t value) {
  for (uint32_t index = 0; index < description->buffer_count; ++index) {
    const uint64_t old_address = description->old_addresses[index];
    if (old_address != 0 && value - old_address < buffers[index].bytes) {
      const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                              .buffer = buffers[index].on_device};
      return value - old_address + vkGetBufferDeviceAddress(device, &info);
    }
  }
  return value;
}

static void push_constants(VkDevice device, VkCommandBuffer commands, const Description* description,
                           const Pipeline* pipeline, const Buffer* buffers) {
  uint64_t pairs[kMostPushWords / 2];
  memcpy(pairs, description->push_words, sizeof pairs);
  for (uint32_t index = 0; index < description->push_count / 2; ++index) {
    pairs[index] = relocated(device, description, buffers, pairs[index]);
  }
  if (description->push_count > 0) {
    vkCmdPushConstants(commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       description->push_count * sizeof(uint32_t), pairs);
  }
}

static void barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier all = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

static void copy_whole(VkCommandBuffer commands, VkBuffer from, VkBuffer to, size_t bytes) {
  const VkBufferCopy whole = {.size = bytes};
  vkCmdCopyBuffer(commands, from, to, 1, &whole);
}

static VkCommandBuffer begin_commands(const Gpu* gpu) {
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = gpu->queue_family};
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &allocation.commandPool));
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(gpu->device, &allocation, &commands));
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

static void submit_and_wait(const Gpu* gpu, VkCommandBuffer commands) {
  CHECK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(gpu->device, gpu->queue_family, 0, &queue);
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

void run_dispatch(const Gpu* gpu, const Description* description, const Pipeline* pipeline, const Buffer* buffers) {
  VkCommandBuffer commands = begin_commands(gpu);
  for (uint32_t index = 0; index < description->buffer_count; ++index) {
    copy_whole(commands, buffers[index].staging, buffers[index].on_device, buffers[index].bytes);
  }
  barrier(commands);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
  bind_sets(gpu->device, commands, description, pipeline, buffers);
  push_constants(gpu->device, commands, description, pipeline, buffers);
  vkCmdDispatch(commands, description->grid[0], description->grid[1], description->grid[2]);
  barrier(commands);
  for (uint32_t index = 0; index < description->buffer_count; ++index) {
    copy_whole(commands, buffers[index].on_device, buffers[index].staging, buffers[index].bytes);
  }
  barrier(commands);
  submit_and_wait(gpu, commands);
}
