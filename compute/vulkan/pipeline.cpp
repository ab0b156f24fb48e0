// Makes pipelines, and binds them to buffers.

#include <algorithm>
#include <chrono>

#include "base/text/text.hpp"
#include "compute/vulkan/state.hpp"

namespace vkvet {
namespace {

std::vector<ForeignShader::Constant> constants_of(const Program& program) {
  if (program.foreign) {
    return program.foreign->constants;
  }
  std::vector<ForeignShader::Constant> constants{{.id = 0, .bytes = sizeof program.lanes, .bits = program.lanes}};
  for (const std::uint32_t value : program.constants) {
    constants.push_back({.id = constants.back().id + 1, .bytes = sizeof value, .bits = value});
  }
  return constants;
}

vk::PipelineShaderStageCreateFlags stage_flags_of(const Program& program) {
  vk::PipelineShaderStageCreateFlags flags;
  if (program.full_subgroups) {
    flags |= vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
  }
  if (program.foreign && program.foreign->allows_varying_subgroup_size) {
    flags |= vk::PipelineShaderStageCreateFlagBits::eAllowVaryingSubgroupSize;
  }
  return flags;
}

}  // namespace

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
  const auto code = spirv_of(program);
  const auto module = device.createShaderModule({.codeSize = code.size_bytes(), .pCode = code.data()});
  std::vector<std::byte> values;
  std::vector<vk::SpecializationMapEntry> entries;
  for (const auto [id, bytes, bits] : constants_of(program)) {
    values.resize(round_up(values.size(), bytes));
    entries.push_back({.constantID = id, .offset = static_cast<std::uint32_t>(values.size()), .size = bytes});
    std::ranges::copy(std::as_bytes(std::span(&bits, 1)).first(bytes), std::back_inserter(values));
  }
  const vk::SpecializationInfo constants{.mapEntryCount = static_cast<std::uint32_t>(entries.size()),
                                         .pMapEntries = entries.data(),
                                         .dataSize = values.size(),
                                         .pData = values.data()};
  const vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo size{.requiredSubgroupSize = program.subgroup_size};
  const vk::PipelineShaderStageCreateInfo stage{
      .pNext = program.subgroup_size != 0 ? &size : nullptr,
      .flags = stage_flags_of(program),
      .stage = vk::ShaderStageFlagBits::eCompute,
      .module = module,
      .pName = program.foreign ? program.foreign->entry_point.c_str() : "main",
      .pSpecializationInfo = &constants};
  vk::PipelineCreateFlags flags;
  if (has_statistics) {
    flags |= vk::PipelineCreateFlagBits::eCaptureStatisticsKHR;
  }
  if (program.foreign && program.foreign->cut_grid) {
    flags |= vk::PipelineCreateFlagBits::eDispatchBase;
  }
  return device.createComputePipeline(nullptr, {.flags = flags, .stage = stage, .layout = pipeline_layout});
}

std::shared_ptr<Pipeline> Gpu::compile(const Program& program) const try {
  const auto start = std::chrono::steady_clock::now();
  Pipeline pipeline{.by_address = program.by_address};
  if (program.foreign) {
    pipeline.foreign = create_foreign_layout(state_->device, program.foreign);
  }
  pipeline.handle = state_->create_pipeline(program, program.foreign ? pipeline.foreign->handle : state_->layout);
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
  if (pipeline.foreign) {
    bind_foreign(state_->device, buffers, *bound);
    return bound;
  }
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
  bound->sets = {sets.front().release()};  // It goes with its pool.
  for (std::uint32_t binding = 0; binding < buffers.size(); ++binding) {
    const BufferView& view = buffers[binding];
    const vk::DescriptorBufferInfo range{.buffer = view.buffer->handle, .offset = view.offset, .range = view.bytes};
    device.updateDescriptorSets(vk::WriteDescriptorSet{.dstSet = bound->sets.front(),
                                                       .dstBinding = binding,
                                                       .descriptorCount = 1,
                                                       .descriptorType = vk::DescriptorType::eStorageBuffer,
                                                       .pBufferInfo = &range},
                                {});
  }
  return bound;
}

}  // namespace vkvet
