// The life of command buffers, which decides when a snapshot must be saved and when its memory may go.

#include <algorithm>

#include "probe/capture/layer/state.hpp"

namespace vkvet::capture {
namespace {

VkResult allocate(VkDevice device, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* handles) noexcept {
  const VkResult result = VKVET_NEXT(device, vkAllocateCommandBuffers)(device, info, handles);
  const LockedState state(device);
  for (VkCommandBuffer handle : std::span(handles, result == VK_SUCCESS ? info->commandBufferCount : 0)) {
    state->command_buffers[handle] = {.pool = info->commandPool,
                                      .is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY};
  }
  return result;
}

bool inherits_condition(const VkCommandBufferInheritanceInfo& inherited) {
  const auto* condition = find_in_chain<VkCommandBufferInheritanceConditionalRenderingInfoEXT>(
      inherited.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT);
  return condition != nullptr && condition->conditionalRenderingEnable;
}

VkResult begin(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) noexcept {
  {
    const LockedState state(handle);
    CommandBuffer& commands = state->command_buffers[handle];
    commands.reset();
    commands.may_run_twice_at_once = (info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
    commands.is_conditional = commands.is_secondary && inherits_condition(*info->pInheritanceInfo);
  }
  return VKVET_NEXT(handle, vkBeginCommandBuffer)(handle, info);
}

VkResult reset(VkCommandBuffer handle, VkCommandBufferResetFlags flags) noexcept {
  LockedState(handle)->command_buffers[handle].reset();
  return VKVET_NEXT(handle, vkResetCommandBuffer)(handle, flags);
}

void free_some(VkDevice device, VkCommandPool pool, std::uint32_t count, const VkCommandBuffer* handles) noexcept {
  for (VkCommandBuffer handle : std::span(handles, count)) {
    const LockedState state(device);
    state->command_buffers[handle].reset();
    state->command_buffers.erase(handle);
  }
  VKVET_NEXT(device, vkFreeCommandBuffers)(device, pool, count, handles);
}

void reset_all_of(DeviceState& state, VkCommandPool pool) {
  for (auto& [handle, commands] : state.command_buffers) {
    if (commands.pool == pool) {
      commands.reset();
    }
  }
}

VkResult reset_pool(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) noexcept {
  reset_all_of(*LockedState(device), pool);
  return VKVET_NEXT(device, vkResetCommandPool)(device, pool, flags);
}

void destroy_pool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks* allocator) noexcept {
  {
    const LockedState state(device);
    reset_all_of(*state, pool);
    std::erase_if(state->command_buffers, [&](const auto& entry) { return entry.second.pool == pool; });
  }
  VKVET_NEXT(device, vkDestroyCommandPool)(device, pool, allocator);
}

void execute(VkCommandBuffer primary, std::uint32_t count, const VkCommandBuffer* secondaries) noexcept {
  VKVET_NEXT(primary, vkCmdExecuteCommands)(primary, count, secondaries);
  const LockedState state(primary);
  auto& snapshots = state->command_buffers[primary].snapshots;
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    std::ranges::copy(state->command_buffers[secondary].snapshots, std::back_inserter(snapshots));
  }
}

// A command buffer that runs again overwrites its snapshots.
void save_before_submitting(VkQueue queue, VkCommandBuffer handle) {
  const LockedState state(queue);
  for (const std::shared_ptr<Snapshot>& snapshot : state->command_buffers[handle].snapshots) {
    snapshot->save_if_ready();
  }
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* batches, VkFence fence) noexcept {
  for (const VkSubmitInfo& batch : std::span(batches, count)) {
    for (VkCommandBuffer handle : std::span(batch.pCommandBuffers, batch.commandBufferCount)) {
      save_before_submitting(queue, handle);
    }
  }
  return VKVET_NEXT(queue, vkQueueSubmit)(queue, count, batches, fence);
}

VkResult submit2(VkQueue queue, std::uint32_t count, const VkSubmitInfo2* batches, VkFence fence) noexcept {
  for (const VkSubmitInfo2& batch : std::span(batches, count)) {
    for (const VkCommandBufferSubmitInfo& info : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount)) {
      save_before_submitting(queue, info.commandBuffer);
    }
  }
  return VKVET_NEXT_OR_KHR(queue, vkQueueSubmit2)(queue, count, batches, fence);
}

}  // namespace

void Snapshot::save_if_ready() {
  using Stage = SnapshotHeader::Stage;
  const auto stage = static_cast<Stage>(buffer->first_word());
  // One that stays at kRunning may never finish, and the reference can still tell whose fault that is.
  const bool is_ready = stage == Stage::kFinished || stage == seen;
  seen = stage;
  if (is_ready && stage > saved) {
    buffer->save();
    saved = stage;
  }
}

void CommandBuffer::reset() {
  for (const std::shared_ptr<Snapshot>& snapshot : snapshots) {
    snapshot->save_if_ready();
  }
  *this = {.pool = pool, .is_secondary = is_secondary};
}

std::vector<layer::Hook> command_buffer_hooks() {
  return {{"vkAllocateCommandBuffers", allocate},
          {"vkBeginCommandBuffer", begin},
          {"vkResetCommandBuffer", reset},
          {"vkFreeCommandBuffers", free_some},
          {"vkResetCommandPool", reset_pool},
          {"vkDestroyCommandPool", destroy_pool},
          {"vkCmdExecuteCommands", execute},
          {"vkQueueSubmit", submit},
          {"vkQueueSubmit2", submit2},
          {"vkQueueSubmit2KHR", submit2}};
}

}  // namespace vkvet::capture
