// Makes pipelines, and binds them to buffers.

#include <algorithm>
#include <chrono>

#include "base/text/text.hpp"
#include "compute/vulkan/state.hpp"

namespace vkvet {

vk::raii::DescriptorSetLayout Gpu::State::create_set_layout(std::uint32_t buffers,
                                                            vk::DescriptorSetLayoutCreateFlags flags) const {
  std::vector<vk::DescriptorSetLayoutBinding> slots(buffers);
  for (std::uint32_t binding = 0; binding < buffers; ++binding) {
    slots[binding] = {.binding = binding,
                      .descriptorType = vk::DescriptorType::eStorageBuffer,
                      .descriptorCount = 1,
                      .stageFlags = vk::ShaderStageFlagBits::eCompute};
  }
  return device.createDescriptorSetLayout({.flags = flags, .bindingCount = buffers, .pBindings = slots.data()});
}

vk::raii::PipelineLayout Gpu::State::create_pipeline_layout(vk::DescriptorSetLayout set) const {
  const vk::PushConstantRange constants{.stageFlags = vk::ShaderStageFlagBits::eCompute, .size = kPushConstantBytes};
  return device.createPipelineLayout(
      {.setLayoutCount = 1, .pSetLayouts = &set, .pushConstantRangeCount = 1, .pPushConstantRanges = &constants});
}

vk::raii::Pipeline Gpu::State::create_pipeline(const Program& program, vk::PipelineLayout pipeline_layout) const {
  constexpr std::uint32_t kConstantBytes = sizeof(std::uint32_t);
  const auto code = spirv_of(program);
  const auto module = device.createShaderModule({.codeSize = code.size_bytes(), .pCode = code.data()});
  std::vector<std::uint32_t> values{program.lanes};
  values.insert(values.end(), program.constants.begin(), program.constants.end());
  std::vector<vk::SpecializationMapEntry> entries(values.size());
  for (std::uint32_t id = 0; id < values.size(); ++id) {
    entries[id] = {.constantID = id, .offset = id * kConstantBytes, .size = kConstantBytes};
  }
  const vk::SpecializationInfo constants{.mapEntryCount = static_cast<std::uint32_t>(entries.size()),
                                         .pMapEntries = entries.data(),
                                         .dataSize = values.size() * kConstantBytes,
                                         .pData = values.data()};
  const vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo size{.requiredSubgroupSize = program.subgroup_size};
  const vk::PipelineShaderStageCreateInfo stage{
      .pNext = program.subgroup_size != 0 ? &size : nullptr,
      .flags = program.full_subgroups ? vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups
                                      : vk::PipelineShaderStageCreateFlags(),
      .stage = vk::ShaderStageFlagBits::eCompute,
      .module = module,
      .pName = "main",
      .pSpecializationInfo = &constants};
  const vk::PipelineCreateFlags flags =
      has_statistics ? vk::PipelineCreateFlagBits::eCaptureStatisticsKHR : vk::PipelineCreateFlags();
  return device.createComputePipeline(nullptr, {.flags = flags, .stage = stage, .layout = pipeline_layout});
}

std::shared_ptr<Pipeline> Gpu::compile(const Program& program) const try {
  const auto start = std::chrono::steady_clock::now();
  Pipeline pipeline{.handle = state_->create_pipeline(program, state_->layout), .by_address = program.by_address};
  const auto took = std::chrono::round<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
  pipeline.statistics = state_->statistics_of(pipeline.handle);
  pipeline.statistics.shader = program.shader;
  pipeline.statistics.compile_ms = std::chrono::duration<double, std::milli>(took).count();
  return std::make_shared<Pipeline>(std::move(pipeline));
} catch (const vk::SystemError& error) {
  const auto result = static_cast<vk::Result>(error.code().value());
  if (is_out_of_memory(result) || result == vk::Result::eErrorDeviceLost) {
    throw;
  }
  throw JobEnded(Outcome::kCompileError,
                 formatted("{} did not compile: {}", program.shader, std::string(error.what())));
}

const ShaderStatistics& statistics_of(const Pipeline& pipeline) { return pipeline.statistics; }

std::shared_ptr<BoundDispatch> Gpu::bind(const Pipeline& pipeline, std::span<const BufferView> buffers,
                                         std::vector<std::uint32_t> arguments) const {
  auto bound = std::make_shared<BoundDispatch>(BoundDispatch{.pipeline = &pipeline, .arguments = std::move(arguments)});
  if (pipeline.by_address) {
    for (const BufferView& view : buffers) {
      const vk::DeviceAddress address = view.buffer->address + view.offset;
      std::ranges::copy(words(address, address >> 32), std::back_inserter(bound->arguments));
    }
    return bound;
  }
  const vk::raii::Device& device = state_->device;
  const vk::DescriptorPoolSize size{.type = vk::DescriptorType::eStorageBuffer, .descriptorCount = state_->bindings};
  bound->pool = device.createDescriptorPool({.maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size});
  auto sets = device.allocateDescriptorSets(
      {.descriptorPool = bound->pool, .descriptorSetCount = 1, .pSetLayouts = &*state_->set_layout});
  bound->set = sets.front().release();  // It goes with its pool.
  for (std::uint32_t binding = 0; binding < buffers.size(); ++binding) {
    const BufferView& view = buffers[binding];
    const vk::DescriptorBufferInfo range{.buffer = view.buffer->handle, .offset = view.offset, .range = view.bytes};
    device.updateDescriptorSets(vk::WriteDescriptorSet{.dstSet = bound->set,
                                                       .dstBinding = binding,
                                                       .descriptorCount = 1,
                                                       .descriptorType = vk::DescriptorType::eStorageBuffer,
                                                       .pBufferInfo = &range},
                                {});
  }
  return bound;
}

}  // namespace vkvet
