// Writes each shader and pipeline down before the driver sees it.

#include <cstring>

#include "base/core/codec.hpp"
#include "base/core/strings.hpp"
#include "probe/capture/layer/state.hpp"

namespace vkvet::capture {
namespace {

using State = PipelineStatus::State;

Shader save_shader(const DeviceState& state, const VkShaderModuleCreateInfo& info) {
  const std::span<const std::uint32_t> spirv(info.pCode, info.codeSize / sizeof(std::uint32_t));
  const std::string_view code(reinterpret_cast<const char*>(info.pCode), info.codeSize);
  Shader shader{.hash = shader_hash(spirv), .interface = reflect(spirv)};
  write_record(state.folder.parent_path() / "shaders" / (shader.hash + ".spv"), code);
  return shader;
}

VkResult create_shader_module(VkDevice device, const VkShaderModuleCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkShaderModule* module) noexcept {
  const VkResult result = VKVET_NEXT(device, vkCreateShaderModule)(device, info, allocator, module);
  if (result == VK_SUCCESS) {
    const LockedState state(device);
    state->shaders[*module] = save_shader(*state, *info);
  }
  return result;
}

std::optional<Shader> shader_of(const DeviceState& state, const VkPipelineShaderStageCreateInfo& stage) {
  if (const auto known = state.shaders.find(stage.module); known != state.shaders.end()) {
    return known->second;
  }
  const auto* code = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  return code != nullptr ? std::optional(save_shader(state, *code)) : std::nullopt;
}

std::map<std::uint32_t, std::uint64_t> constants_of(const VkSpecializationInfo* info) {
  std::map<std::uint32_t, std::uint64_t> constants;
  if (info == nullptr) {
    return constants;
  }
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    std::uint64_t& bits = constants[entry.constantID];
    std::memcpy(&bits, static_cast<const std::byte*>(info->pData) + entry.offset, std::min(entry.size, sizeof bits));
  }
  return constants;
}

Robustness robustness_of(const VkComputePipelineCreateInfo& info, Robustness of_device) {
  for (const void* chain : {info.stage.pNext, info.pNext}) {
    const auto* own =
        find_in_chain<VkPipelineRobustnessCreateInfo>(chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO);
    if (own != nullptr && own->storageBuffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT) {
      return static_cast<Robustness>(own->storageBuffers - VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED);
    }
  }
  return of_device;
}

void save_pipeline(const DeviceState& state, const Pipeline& pipeline) {
  write_record(state.folder / ("pipeline-" + std::to_string(pipeline.index)), encode(pipeline.record));
}

// Null for one that the layer cannot follow.
Pipeline* note_pipeline(DeviceState& state, const VkComputePipelineCreateInfo& info) {
  const VkPipelineShaderStageCreateInfo& stage = info.stage;
  const std::optional<Shader> shader = shader_of(state, stage);
  if (!shader || state.distinct_pipelines.size() + 1 >= kMostPipelines) {
    return nullptr;
  }
  const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  const PipelineRecord record{
      .shader_hash = shader->hash,
      .entry_point = stage.pName,
      .constants = constants_of(stage.pSpecializationInfo),
      .required_subgroup_size = required != nullptr ? required->requiredSubgroupSize : 0,
      .allows_varying_subgroup_size =
          (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT) != 0,
      .requires_full_subgroups = (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0,
      .robustness = robustness_of(info, state.robustness)};
  const auto [entry, is_new] = state.distinct_pipelines.try_emplace(encode(record));
  Pipeline& pipeline = entry->second;
  if (is_new) {
    pipeline = {.index = static_cast<std::uint32_t>(state.distinct_pipelines.size()),
                .record = record,
                .interface = shader->interface};
    pipeline.record.name = shader->name;
    save_pipeline(state, pipeline);
  }
  state.status_of(pipeline.index).state = State::kCompiling;
  return &pipeline;
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                          const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                          VkPipeline* handles) noexcept {
  const std::shared_ptr<DeviceState> state = shared_state_of(device);
  const std::scoped_lock compiling(state->compiling);
  std::vector<Pipeline*> pipelines;
  pipelines.reserve(count);
  for (const VkComputePipelineCreateInfo& info : std::span(infos, count)) {
    pipelines.push_back(note_pipeline(*LockedState(device), info));
  }
  const VkResult result = VKVET_NEXT(device, vkCreateComputePipelines)(device, cache, count, infos, allocator, handles);
  // Neither a lack of memory nor "not in the cache" says anything of the shader.
  const bool was_refused =
      result < VK_SUCCESS && result != VK_ERROR_OUT_OF_HOST_MEMORY && result != VK_ERROR_OUT_OF_DEVICE_MEMORY;
  const std::scoped_lock lock(state->mutex);
  for (std::uint32_t index = 0; index < count; ++index) {
    const bool exists = handles[index] != VK_NULL_HANDLE;
    if (exists) {
      state->pipelines[handles[index]] = pipelines[index];
    }
    if (pipelines[index] != nullptr) {
      state->status_of(pipelines[index]->index).state = was_refused && count == 1 ? State::kRefused : State::kCompiled;
    }
  }
  return result;
}

void note_name(DeviceState& state, const VkDebugUtilsObjectNameInfoEXT& info) {
  if (info.objectType == VK_OBJECT_TYPE_SHADER_MODULE) {
    state.shaders[std::bit_cast<VkShaderModule>(info.objectHandle)].name = info.pObjectName;
  } else if (info.objectType == VK_OBJECT_TYPE_PIPELINE) {
    if (Pipeline* pipeline = state.pipelines[std::bit_cast<VkPipeline>(info.objectHandle)]) {
      pipeline->record.name = info.pObjectName;
      save_pipeline(state, *pipeline);
    }
  }
}

VkResult set_name(VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) noexcept {
  if (info->pObjectName != nullptr) {
    note_name(*LockedState(device), *info);
  }
  const auto next = VKVET_NEXT(device, vkSetDebugUtilsObjectNameEXT);
  return next != nullptr ? next(device, info) : VK_SUCCESS;
}

}  // namespace

layer::Hook naming_hook() { return {"vkSetDebugUtilsObjectNameEXT", set_name}; }

std::vector<layer::Hook> pipeline_hooks() {
  return {{"vkCreateShaderModule", create_shader_module}, {"vkCreateComputePipelines", create_pipelines}};
}

}  // namespace vkvet::capture
