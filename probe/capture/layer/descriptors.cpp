// Follows descriptor sets, their layouts and the templates that fill them. A destroyed layout or template is forgotten
// only when its handle is used again.

#include <cstring>

#include "probe/capture/layer/state.hpp"

namespace vkvet::capture {
namespace {

bool is_dynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
}

bool is_buffer(VkDescriptorType type) {
  return is_dynamic(type) || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
}

// The descriptor `step` places after an array element. An update that passes the end of a binding goes on in the next.
// Null past the end of the set.
BufferDescriptor* descriptor_at(DescriptorSet& set, std::uint32_t binding, std::uint32_t element, std::uint32_t step) {
  std::uint64_t remaining = std::uint64_t{element} + step;
  const auto& bindings = set.layout->bindings;
  for (auto current = bindings.find(binding); current != bindings.end(); ++current) {
    if (remaining < current->second.count) {
      return &set.buffers[current->first][static_cast<std::uint32_t>(remaining)];
    }
    remaining -= current->second.count;
  }
  return nullptr;
}

void assign(const DeviceState& state, BufferDescriptor* descriptor, const VkDescriptorBufferInfo& info) {
  if (descriptor == nullptr) {
    return;
  }
  *descriptor = {.offset = info.offset, .range = info.range};
  if (const auto buffer = state.buffers.find(info.buffer); buffer != state.buffers.end()) {
    descriptor->buffer = buffer->second;
  }
}

SetLayout describe_layout(const VkDescriptorSetLayoutCreateInfo& info) {
  SetLayout layout;
  layout.may_change_after_binding = (info.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT) != 0;
  // Dynamic offsets go by binding number, whatever the order of this list.
  std::map<std::uint32_t, VkDescriptorSetLayoutBinding> sorted;
  for (const VkDescriptorSetLayoutBinding& binding : std::span(info.pBindings, info.bindingCount)) {
    sorted[binding.binding] = binding;
  }
  for (const auto& [number, binding] : sorted) {
    layout.bindings[number].count = binding.descriptorCount;
    if (is_dynamic(binding.descriptorType)) {
      layout.bindings[number].first_dynamic_offset = layout.dynamic_offsets;
      layout.dynamic_offsets += binding.descriptorCount;
    }
  }
  return layout;
}

VkResult create_set_layout(VkDevice device, const VkDescriptorSetLayoutCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* layout) noexcept {
  const VkResult result = VKVET_NEXT(device, vkCreateDescriptorSetLayout)(device, info, allocator, layout);
  if (result == VK_SUCCESS) {
    LockedState(device)->set_layouts[*layout] = std::make_shared<SetLayout>(describe_layout(*info));
  }
  return result;
}

std::shared_ptr<const SetLayout> layout_or_empty(const DeviceState& state, VkDescriptorSetLayout layout) {
  const auto found = state.set_layouts.find(layout);
  return found != state.set_layouts.end() ? found->second : std::make_shared<const SetLayout>();
}

VkResult create_pipeline_layout(VkDevice device, const VkPipelineLayoutCreateInfo* info,
                                const VkAllocationCallbacks* allocator, VkPipelineLayout* layout) noexcept {
  const VkResult result = VKVET_NEXT(device, vkCreatePipelineLayout)(device, info, allocator, layout);
  if (result == VK_SUCCESS) {
    const LockedState state(device);
    auto& sets = state->pipeline_layouts[*layout];
    sets.clear();
    for (VkDescriptorSetLayout set : std::span(info->pSetLayouts, info->setLayoutCount)) {
      sets.push_back(layout_or_empty(*state, set));
    }
  }
  return result;
}

VkResult allocate_sets(VkDevice device, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) noexcept {
  const VkResult result = VKVET_NEXT(device, vkAllocateDescriptorSets)(device, info, sets);
  const LockedState state(device);
  for (std::uint32_t index = 0; result == VK_SUCCESS && index < info->descriptorSetCount; ++index) {
    state->sets[sets[index]] = std::make_shared<DescriptorSet>(
        DescriptorSet{.layout = layout_or_empty(*state, info->pSetLayouts[index]), .pool = info->descriptorPool});
  }
  return result;
}

VkResult free_sets(VkDevice device, VkDescriptorPool pool, std::uint32_t count, const VkDescriptorSet* sets) noexcept {
  for (VkDescriptorSet set : std::span(sets, count)) {
    LockedState(device)->sets.erase(set);
  }
  return VKVET_NEXT(device, vkFreeDescriptorSets)(device, pool, count, sets);
}

void forget_sets_of(VkDevice device, VkDescriptorPool pool) {
  std::erase_if(LockedState(device)->sets, [&](const auto& entry) { return entry.second->pool == pool; });
}

VkResult reset_pool(VkDevice device, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) noexcept {
  forget_sets_of(device, pool);
  return VKVET_NEXT(device, vkResetDescriptorPool)(device, pool, flags);
}

void destroy_pool(VkDevice device, VkDescriptorPool pool, const VkAllocationCallbacks* allocator) noexcept {
  forget_sets_of(device, pool);
  VKVET_NEXT(device, vkDestroyDescriptorPool)(device, pool, allocator);
}

void copy_descriptors(const DeviceState& state, const VkCopyDescriptorSet& copy) {
  for (std::uint32_t step = 0; step < copy.descriptorCount; ++step) {
    const BufferDescriptor* from =
        descriptor_at(*state.sets.at(copy.srcSet), copy.srcBinding, copy.srcArrayElement, step);
    BufferDescriptor* to = descriptor_at(*state.sets.at(copy.dstSet), copy.dstBinding, copy.dstArrayElement, step);
    if (from != nullptr && to != nullptr) {
      *to = *from;
    }
  }
}

void update_sets(VkDevice device, std::uint32_t write_count, const VkWriteDescriptorSet* writes,
                 std::uint32_t copy_count, const VkCopyDescriptorSet* copies) noexcept {
  VKVET_NEXT(device, vkUpdateDescriptorSets)(device, write_count, writes, copy_count, copies);
  const LockedState state(device);
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    write_descriptors(*state, *state->sets.at(write.dstSet), write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    copy_descriptors(*state, copy);
  }
}

VkResult create_template(VkDevice device, const VkDescriptorUpdateTemplateCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkDescriptorUpdateTemplate* update) noexcept {
  const VkResult result = VKVET_NEXT_OR_KHR(device, vkCreateDescriptorUpdateTemplate)(device, info, allocator, update);
  if (result == VK_SUCCESS) {
    const std::span entries(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount);
    LockedState(device)->templates[*update] = {
        .entries = {entries.begin(), entries.end()},
        .is_for_compute = info->pipelineBindPoint == VK_PIPELINE_BIND_POINT_COMPUTE};
  }
  return result;
}

void update_with_template(VkDevice device, VkDescriptorSet set, VkDescriptorUpdateTemplate update,
                          const void* data) noexcept {
  VKVET_NEXT_OR_KHR(device, vkUpdateDescriptorSetWithTemplate)(device, set, update, data);
  const LockedState state(device);
  write_descriptors(*state, *state->sets.at(set), state->templates.at(update), data);
}

}  // namespace

void write_descriptors(const DeviceState& state, DescriptorSet& set, const VkWriteDescriptorSet& write) {
  for (std::uint32_t step = 0; is_buffer(write.descriptorType) && step < write.descriptorCount; ++step) {
    assign(state, descriptor_at(set, write.dstBinding, write.dstArrayElement, step), write.pBufferInfo[step]);
  }
}

void write_descriptors(const DeviceState& state, DescriptorSet& set, const UpdateTemplate& update, const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : update.entries) {
    for (std::uint32_t step = 0; is_buffer(entry.descriptorType) && step < entry.descriptorCount; ++step) {
      VkDescriptorBufferInfo info{};
      std::memcpy(&info, static_cast<const std::byte*>(data) + entry.offset + step * entry.stride, sizeof info);
      assign(state, descriptor_at(set, entry.dstBinding, entry.dstArrayElement, step), info);
    }
  }
}

std::vector<layer::Hook> descriptor_hooks() {
  return {{"vkCreateDescriptorSetLayout", create_set_layout},
          {"vkCreatePipelineLayout", create_pipeline_layout},
          {"vkAllocateDescriptorSets", allocate_sets},
          {"vkFreeDescriptorSets", free_sets},
          {"vkResetDescriptorPool", reset_pool},
          {"vkDestroyDescriptorPool", destroy_pool},
          {"vkUpdateDescriptorSets", update_sets},
          {"vkCreateDescriptorUpdateTemplate", create_template},
          {"vkCreateDescriptorUpdateTemplateKHR", create_template},
          {"vkUpdateDescriptorSetWithTemplate", update_with_template},
          {"vkUpdateDescriptorSetWithTemplateKHR", update_with_template}};
}

}  // namespace vkvet::capture
