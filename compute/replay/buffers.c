/* Makes buffers from files. */
#include "replay.h"

static uint32_t find_memory_type(const Gpu* gpu, uint32_t allowed, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
  uint32_t type = 0;
  while (type < memory.memoryTypeCount &&
         !((allowed >> type & 1) && (memory.memoryTypes[type].propertyFlags & wanted) == wanted)) {
    ++type;
  }
  require(type < memory.memoryTypeCount, "the device has no memory for a buffer");
  return type;
}

/* Returns the buffer's memory. */
static VkDeviceMemory create_buffer(const Gpu* gpu, size_t bytes, VkBufferUsageFlags usage,
                                    VkMemoryPropertyFlags properties, VkBuffer* buffer) {
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = usage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  CHECK(vkCreateBuffer(gpu->device, &info, NULL, buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu->device, *buffer, &needs);
  const VkMemoryAllocateFlagsInfo flags = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0};
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .pNext = &flags,
                                           .allocationSize = needs.size,
                                           .memoryTypeIndex = find_memory_type(gpu, needs.memoryTypeBits, properties)};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(gpu->device, &allocation, NULL, &memory));
  CHECK(vkBindBufferMemory(gpu->device, *buffer, memory, 0));
  return memory;
}

Buffer load_buffer(const Gpu* gpu, const char* file, int has_address) {
  Buffer buffer = {0};
  void* contents = read_file(file, &buffer.bytes);
  const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                   (has_address ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0);
  create_buffer(gpu, buffer.bytes, usage, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &buffer.on_device);
  VkDeviceMemory staging =
      create_buffer(gpu, buffer.bytes, 0, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                    &buffer.staging);
  CHECK(vkMapMemory(gpu->device, staging, 0, VK_WHOLE_SIZE, 0, (void**)&buffer.contents));
  memcpy(buffer.contents, contents, buffer.bytes);
  free(contents);
  return buffer;
}
