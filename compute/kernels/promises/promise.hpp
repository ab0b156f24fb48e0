#pragma once

#include "compute/kernels/common/plan.hpp"

namespace vkvet {

// What Vulkan promises outside shaders, and no plan can express. The worker has a check for each.
enum class Promise {
  kMapping,             // A mapped pointer is as aligned as advertised, and a mapping starts at its offset.
  kImportedHostMemory,  // A shader reads and writes memory that the program allocated.
  kPushDescriptors,     // Each dispatch gets the buffers that were pushed before it.
  kTimelineSemaphores,  // Work waits for a value that the host signals later, and signals its own.
  kTransferQueue,       // Copies on a second queue are ordered with a dispatch by semaphores.
  kMemoryBudget,        // No heap's budget exceeds the heap.
};

// The shader of these checks, which adds one to each word. A workgroup takes a word a lane.
inline Program increment_program(std::uint32_t lanes) { return {.shader = "promises/increment", .lanes = lanes}; }

}  // namespace vkvet
