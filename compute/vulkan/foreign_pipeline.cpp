// Lays out, binds and dispatches the shaders of users' cases, each of which has a layout of its own.

#include <algorithm>

#include "compute/vulkan/state.hpp"

namespace vkvet {
namespace {

vk::DescriptorType type_of(const ForeignShader::Descriptor& descriptor) {
  return descriptor.is_uniform ? vk::DescriptorType::eUniformBuffer : vk::DescriptorType::eStorageBuffer;
}

template <class Item>
std::uint32_t count_in(const std::vector<Item>& items) {
  return static_cast<std::uint32_t>(items.size());
}

vk::raii::DescriptorSetLayout create_set_layout(const vk::raii::Device& device, const ForeignShader& shader,
                                                std::uint32_t set) {
  std::vector<vk::DescriptorSetLayoutBinding> slots;
  for (const ForeignShader::Descriptor& descriptor : shader.descriptors) {
    if (descriptor.set == set && descriptor.element == 0) {
      slots.push_back({.binding = descriptor.binding,
                       .descriptorType = type_of(descriptor),
                       .stageFlags = vk::ShaderStageFlagBits::eCompute});
    }
    if (descriptor.set == set) {
      ++slots.back().descriptorCount;
    }
  }
  return device.createDescriptorSetLayout({.bindingCount = count_in(slots), .pBindings = slots.data()});
}

std::vector<vk::DescriptorSetLayout> handles_of(const ForeignLayout& layout) {
  return {layout.sets.begin(), layout.sets.end()};
}

void allocate_sets(const vk::raii::Device& device, const ForeignLayout& layout, BoundDispatch& bound) {
  const std::uint32_t descriptors = count_in(layout.shader->descriptors);
  const std::array sizes{vk::DescriptorPoolSize{vk::DescriptorType::eStorageBuffer, descriptors},
                         vk::DescriptorPoolSize{vk::DescriptorType::eUniformBuffer, descriptors}};
  const std::vector<vk::DescriptorSetLayout> layouts = handles_of(layout);
  bound.pool = device.createDescriptorPool(
      {.maxSets = count_in(layouts), .poolSizeCount = sizes.size(), .pPoolSizes = sizes.data()});
  for (vk::raii::DescriptorSet& set : device.allocateDescriptorSets(
           {.descriptorPool = bound.pool, .descriptorSetCount = count_in(layouts), .pSetLayouts = layouts.data()})) {
    bound.sets.push_back(set.release());  // They go with their pool.
  }
}

}  // namespace

ForeignLayout create_foreign_layout(const vk::raii::Device& device, std::shared_ptr<const ForeignShader> shader) {
  ForeignLayout layout;
  for (std::uint32_t set = 0; !shader->descriptors.empty() && set <= shader->descriptors.back().set; ++set) {
    layout.sets.push_back(create_set_layout(device, *shader, set));
  }
  const std::vector<vk::DescriptorSetLayout> sets = handles_of(layout);
  const vk::PushConstantRange pushed{
      .stageFlags = vk::ShaderStageFlagBits::eCompute,
      .size = static_cast<std::uint32_t>(std::span(shader->push_constants).size_bytes())};
  layout.handle = device.createPipelineLayout({.setLayoutCount = count_in(sets),
                                               .pSetLayouts = sets.data(),
                                               .pushConstantRangeCount = pushed.size != 0 ? 1U : 0U,
                                               .pPushConstantRanges = &pushed});
  layout.shader = std::move(shader);
  return layout;
}

void bind_foreign(const vk::raii::Device& device, std::span<const BufferView> buffers, BoundDispatch& bound) {
  const ForeignLayout& layout = *bound.pipeline->foreign;
  const ForeignShader& shader = *layout.shader;
  if (!shader.descriptors.empty()) {
    allocate_sets(device, layout, bound);
  }
  auto view = buffers.begin();
  for (const ForeignShader::Descriptor& descriptor : shader.descriptors) {
    const vk::DescriptorBufferInfo range{.buffer = view->buffer->handle, .offset = view->offset, .range = view->bytes};
    device.updateDescriptorSets(vk::WriteDescriptorSet{.dstSet = bound.sets.at(descriptor.set),
                                                       .dstBinding = descriptor.binding,
                                                       .dstArrayElement = descriptor.element,
                                                       .descriptorCount = 1,
                                                       .descriptorType = type_of(descriptor),
                                                       .pBufferInfo = &range},
                                {});
    ++view;
  }
  bound.arguments = shader.push_constants;
  for (const std::uint32_t word : shader.address_words) {
    const vk::DeviceAddress address = view->buffer->address + view->offset;
    std::ranges::copy(words(address, address >> 32), bound.arguments.begin() + word);
    ++view;
  }
}

void dispatch_in_grid(const vk::raii::CommandBuffer& commands, const std::array<std::uint32_t, 3>& grid,
                      Interval groups) {
  const std::uint64_t row = grid[0];
  const std::uint64_t plane = row * grid[1];
  // The run is the rest of a row, then whole rows, then whole planes, and then the same in reverse.
  while (groups.count > 0) {
    const std::vector<std::uint32_t> base = words(groups.first % row, groups.first % plane / row, groups.first / plane);
    std::vector<std::uint32_t> box = words(grid[0], grid[1], groups.count / plane);
    if (base[0] != 0 || groups.count < row) {
      box = words(std::min(groups.count, row - base[0]), 1, 1);
    } else if (base[1] != 0 || groups.count < plane) {
      box = words(grid[0], std::min<std::uint64_t>(groups.count / row, grid[1] - base[1]), 1);
    }
    commands.dispatchBase(base[0], base[1], base[2], box[0], box[1], box[2]);
    const std::uint64_t done = std::uint64_t{box[0]} * box[1] * box[2];
    groups = {groups.first + done, groups.count - done};
  }
}

}  // namespace vkvet
