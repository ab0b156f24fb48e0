// Watches what a program does with a device, and changes nothing.

#include "base/core/strings.hpp"
#include "quirks/layer/hooks/hooks.hpp"
#include "quirks/layer/masking/masking.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

constexpr char kCreateShaderModule[] = "vkCreateShaderModule";
constexpr char kCreateComputePipelines[] = "vkCreateComputePipelines";

// This comes before the driver sees the shader, which it may crash on.
void note_use(VkDevice device, std::string_view feature) {
  const DeviceState& state = state_of(physical_device_of(device));
  report(ReportEvent::kUsed, state.key, feature);
  if (state.restrictions.hides(feature)) {
    say(concat(state.subject.device.name, ": the program has a shader with ", feature, " although it is hidden"));
  }
}

void note_shader(VkDevice device, const VkShaderModuleCreateInfo& info) {
  for (const std::string_view feature : declared_features({info.pCode, info.codeSize / sizeof(std::uint32_t)})) {
    note_use(device, feature);
  }
}

void note_stage(VkDevice device, const VkPipelineShaderStageCreateInfo& stage) {
  for (const auto* node = static_cast<const VkBaseInStructure*>(stage.pNext); node != nullptr; node = node->pNext) {
    if (node->sType == VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO) {
      note_shader(device, *reinterpret_cast<const VkShaderModuleCreateInfo*>(node));
    } else if (node->sType == VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO) {
      const auto* required = reinterpret_cast<const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo*>(node);
      const FeaturePart size{.kind = FeaturePart::Kind::kSubgroupSize, .subgroup_size = required->requiredSubgroupSize};
      note_use(device, size.wider().name);
      note_use(device, size.name());
    }
  }
}

VkResult create_shader_module(VkDevice device, const VkShaderModuleCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkShaderModule* shader) noexcept {
  note_shader(device, *info);
  return next<PFN_vkCreateShaderModule>(device, kCreateShaderModule)(device, info, allocator, shader);
}

VkResult create_compute_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                                  const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                                  VkPipeline* pipelines) noexcept {
  for (const VkComputePipelineCreateInfo& info : std::span(infos, count)) {
    note_stage(device, info.stage);
  }
  const auto create = next<PFN_vkCreateComputePipelines>(device, kCreateComputePipelines);
  return create(device, cache, count, infos, allocator, pipelines);
}

// A function's name, in a form that a template can take.
template <std::size_t Size>
struct FunctionName {
  constexpr FunctionName(const char (&name)[Size]) { std::ranges::copy(name, text); }
  char text[Size]{};
};

// Passes a call on, and reports it if the answer is that the device is lost.
template <FunctionName Name, class Function>
struct LossWatch;

template <FunctionName Name, class Handle, class... Arguments>
struct LossWatch<Name, VkResult (*)(Handle, Arguments...)> {
  static VkResult call(Handle handle, Arguments... arguments) noexcept {
    const VkResult result = next<VkResult (*)(Handle, Arguments...)>(handle, Name.text)(handle, arguments...);
    if (result == VK_ERROR_DEVICE_LOST) {
      report(ReportEvent::kLost, state_of(physical_device_of(handle)).key);
    }
    return result;
  }
};

#define VKVET_WATCH(function) Hook(#function, LossWatch<#function, PFN_##function>::call)

std::vector<Hook> loss_hooks() {
  return {VKVET_WATCH(vkQueueSubmit),
          VKVET_WATCH(vkQueueSubmit2),
          VKVET_WATCH(vkQueueSubmit2KHR),
          VKVET_WATCH(vkQueueBindSparse),
          VKVET_WATCH(vkQueueWaitIdle),
          VKVET_WATCH(vkDeviceWaitIdle),
          VKVET_WATCH(vkWaitForFences),
          VKVET_WATCH(vkGetFenceStatus),
          VKVET_WATCH(vkGetEventStatus),
          VKVET_WATCH(vkWaitSemaphores),
          VKVET_WATCH(vkWaitSemaphoresKHR),
          VKVET_WATCH(vkGetSemaphoreCounterValue),
          VKVET_WATCH(vkGetSemaphoreCounterValueKHR),
          VKVET_WATCH(vkGetQueryPoolResults),
          VKVET_WATCH(vkAcquireNextImageKHR),
          VKVET_WATCH(vkQueuePresentKHR)};
}

}  // namespace

std::vector<Hook> watch_hooks() {
  // Without a report, submissions and waits stay the driver's own functions.
  std::vector<Hook> hooks = is_reporting() ? loss_hooks() : std::vector<Hook>();
  hooks.emplace_back(kCreateShaderModule, create_shader_module);
  hooks.emplace_back(kCreateComputePipelines, create_compute_pipelines);
  return hooks;
}

}  // namespace vkvet::layer
