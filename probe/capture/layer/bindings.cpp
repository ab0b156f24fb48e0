// Follows what a command buffer has bound for its next dispatch.

#include <algorithm>

#include "probe/capture/layer/state.hpp"

namespace vkvet::capture {
namespace {

bool has_compute(VkShaderStageFlags stages) { return (stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0; }

void bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) noexcept {
  VKVET_NEXT(handle, vkCmdBindPipeline)(handle, point, pipeline);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
    const LockedState state(handle);
    state->command_buffers[handle].pipeline = state->pipelines[pipeline];
  }
}

// Shader objects are not followed, and must not pass for the pipeline that was bound before.
void bind_shaders(VkCommandBuffer handle, std::uint32_t count, const VkShaderStageFlagBits* stages,
                  const VkShaderEXT* shaders) noexcept {
  VKVET_NEXT(handle, vkCmdBindShadersEXT)(handle, count, stages, shaders);
  if (std::ranges::any_of(std::span(stages, count), has_compute)) {
    LockedState(handle)->command_buffers[handle].pipeline = nullptr;
  }
}

void note_sets(VkCommandBuffer handle, std::uint32_t first, std::span<const VkDescriptorSet> sets,
               std::span<const std::uint32_t> offsets) {
  const LockedState state(handle);
  for (std::uint32_t index = 0; index < sets.size(); ++index) {
    BoundSet& bound = state->command_buffers[handle].sets[first + index];
    bound = {};
    if (const auto known = state->sets.find(sets[index]); known != state->sets.end()) {
      const auto own = offsets.first(std::min<std::size_t>(known->second->layout->dynamic_offsets, offsets.size()));
      bound = {.set = known->second, .dynamic_offsets = {own.begin(), own.end()}};
      offsets = offsets.subspan(own.size());
    }
  }
}

void bind_sets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, std::uint32_t first,
               std::uint32_t count, const VkDescriptorSet* sets, std::uint32_t offset_count,
               const std::uint32_t* offsets) noexcept {
  VKVET_NEXT(handle, vkCmdBindDescriptorSets)(handle, point, layout, first, count, sets, offset_count, offsets);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
    note_sets(handle, first, {sets, count}, {offsets, offset_count});
  }
}

void bind_sets2(VkCommandBuffer handle, const VkBindDescriptorSetsInfo* info) noexcept {
  VKVET_NEXT_OR_KHR(handle, vkCmdBindDescriptorSets2)(handle, info);
  if (has_compute(info->stageFlags)) {
    note_sets(handle, info->firstSet, {info->pDescriptorSets, info->descriptorSetCount},
              {info->pDynamicOffsets, info->dynamicOffsetCount});
  }
}

// Pushes add to each other, for as long as the set's layout stays the same.
DescriptorSet& pushed_set(DeviceState& state, VkCommandBuffer handle, VkPipelineLayout layout, std::uint32_t number) {
  const auto& layouts = state.pipeline_layouts[layout];
  const auto set_layout = number < layouts.size() ? layouts[number] : std::make_shared<const SetLayout>();
  BoundSet& bound = state.command_buffers[handle].sets[number];
  if (!bound.set || bound.set->pool != VK_NULL_HANDLE) {
    bound = {.set = std::make_shared<DescriptorSet>()};
  }
  bound.set->layout = set_layout;
  return *bound.set;
}

void note_pushed(VkCommandBuffer handle, VkPipelineLayout layout, std::uint32_t number,
                 std::span<const VkWriteDescriptorSet> writes) {
  const LockedState state(handle);
  DescriptorSet& set = pushed_set(*state, handle, layout, number);
  for (const VkWriteDescriptorSet& write : writes) {
    write_descriptors(*state, set, write);
  }
}

void note_pushed(VkCommandBuffer handle, VkPipelineLayout layout, std::uint32_t number,
                 VkDescriptorUpdateTemplate update, const void* data) {
  const LockedState state(handle);
  if (const UpdateTemplate& entries = state->templates.at(update); entries.is_for_compute) {
    write_descriptors(*state, pushed_set(*state, handle, layout, number), entries, data);
  }
}

void push_set(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, std::uint32_t number,
              std::uint32_t count, const VkWriteDescriptorSet* writes) noexcept {
  VKVET_NEXT_OR_KHR(handle, vkCmdPushDescriptorSet)(handle, point, layout, number, count, writes);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
    note_pushed(handle, layout, number, {writes, count});
  }
}

void push_set2(VkCommandBuffer handle, const VkPushDescriptorSetInfo* info) noexcept {
  VKVET_NEXT_OR_KHR(handle, vkCmdPushDescriptorSet2)(handle, info);
  if (has_compute(info->stageFlags)) {
    note_pushed(handle, info->layout, info->set, {info->pDescriptorWrites, info->descriptorWriteCount});
  }
}

void push_with_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate update, VkPipelineLayout layout,
                        std::uint32_t number, const void* data) noexcept {
  VKVET_NEXT_OR_KHR(handle, vkCmdPushDescriptorSetWithTemplate)(handle, update, layout, number, data);
  note_pushed(handle, layout, number, update, data);
}

void push_with_template2(VkCommandBuffer handle, const VkPushDescriptorSetWithTemplateInfo* info) noexcept {
  VKVET_NEXT_OR_KHR(handle, vkCmdPushDescriptorSetWithTemplate2)(handle, info);
  note_pushed(handle, info->layout, info->set, info->descriptorUpdateTemplate, info->pData);
}

void note_constants(VkCommandBuffer handle, VkShaderStageFlags stages, std::size_t offset, std::size_t size,
                    const void* values) {
  if (has_compute(stages)) {
    const LockedState state(handle);
    std::string& constants = state->command_buffers[handle].push_constants;
    constants.resize(std::max(constants.size(), offset + size));
    constants.replace(offset, size, static_cast<const char*>(values), size);
  }
}

void push_constants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages, std::uint32_t offset,
                    std::uint32_t size, const void* values) noexcept {
  VKVET_NEXT(handle, vkCmdPushConstants)(handle, layout, stages, offset, size, values);
  note_constants(handle, stages, offset, size, values);
}

void push_constants2(VkCommandBuffer handle, const VkPushConstantsInfo* info) noexcept {
  VKVET_NEXT_OR_KHR(handle, vkCmdPushConstants2)(handle, info);
  note_constants(handle, info->stageFlags, info->offset, info->size, info->pValues);
}

void begin_conditional(VkCommandBuffer handle, const VkConditionalRenderingBeginInfoEXT* info) noexcept {
  VKVET_NEXT(handle, vkCmdBeginConditionalRenderingEXT)(handle, info);
  LockedState(handle)->command_buffers[handle].is_conditional = true;
}

void end_conditional(VkCommandBuffer handle) noexcept {
  VKVET_NEXT(handle, vkCmdEndConditionalRenderingEXT)(handle);
  LockedState(handle)->command_buffers[handle].is_conditional = false;
}

}  // namespace

std::vector<layer::Hook> binding_hooks() {
  return {{"vkCmdBindPipeline", bind_pipeline},
          {"vkCmdBindShadersEXT", bind_shaders},
          {"vkCmdBindDescriptorSets", bind_sets},
          {"vkCmdBindDescriptorSets2", bind_sets2},
          {"vkCmdBindDescriptorSets2KHR", bind_sets2},
          {"vkCmdPushDescriptorSet", push_set},
          {"vkCmdPushDescriptorSetKHR", push_set},
          {"vkCmdPushDescriptorSet2", push_set2},
          {"vkCmdPushDescriptorSet2KHR", push_set2},
          {"vkCmdPushDescriptorSetWithTemplate", push_with_template},
          {"vkCmdPushDescriptorSetWithTemplateKHR", push_with_template},
          {"vkCmdPushDescriptorSetWithTemplate2", push_with_template2},
          {"vkCmdPushDescriptorSetWithTemplate2KHR", push_with_template2},
          {"vkCmdPushConstants", push_constants},
          {"vkCmdPushConstants2", push_constants2},
          {"vkCmdPushConstants2KHR", push_constants2},
          {"vkCmdBeginConditionalRenderingEXT", begin_conditional},
          {"vkCmdEndConditionalRenderingEXT", end_conditional}};
}

}  // namespace vkvet::capture
