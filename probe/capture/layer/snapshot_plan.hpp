#pragma once

#include "probe/capture/layer/state.hpp"

namespace vkvet::capture {

struct BufferCopy {
  VkBuffer from = VK_NULL_HANDLE;
  VkBufferCopy range{};
};

// Which memory a dispatch can reach, and how to get it into a snapshot.
struct SnapshotPlan {
  DispatchRecord record;
  std::vector<BufferCopy> before;
  std::vector<BufferCopy> after;
  std::uint64_t bytes = sizeof(SnapshotHeader);
};

// For a dispatch with what the command buffer has bound now. Empty if its descriptors may still change.
std::optional<SnapshotPlan> plan_snapshot(const DeviceState& state, const CommandBuffer& commands);

}  // namespace vkvet::capture
