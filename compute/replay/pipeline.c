/* Compiles the shader. */
#include "replay.h"

/* The bindings are in order, so the last element of an array gives its length. */
static VkDescriptorSetLayout create_set_layout(VkDevice device, const Description* description, uint32_t set) {
  VkDescriptorSetLayoutBinding entries[kMostItems];
  uint32_t count = 0;
  for (uint32_t index = 0; index < description->binding_count; ++index) {
    const Binding* binding = &description->bindings[index];
    if (binding->set != set) {
      continue;
    }
    if (count == 0 || entries[count - 1].binding != binding->binding) {
      ++count;
    }
    entries[count - 1] = (VkDescriptorSetLayoutBinding){.binding = binding->binding,
                                                        .descriptorType = binding->type,
                                                        .descriptorCount = binding->element + 1,
                                                        .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count, .pBindings = entries};
  VkDescriptorSetLayout layout;
  CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &layout));
  return layout;
}

static VkPipeline compile(const Gpu* gpu, const Description* description, VkPipelineLayout layout) {
  VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  uint32_t* spirv = read_file("shader.spv", &code.codeSize);
  code.pCode = spirv;
  VkShaderModule module;
  CHECK(vkCreateShaderModule(gpu->device, &code, NULL, &module));
  free(spirv);
  const VkSpecializationInfo constants = {.mapEntryCount = description->constant_count,
                                          .pMapEntries = description->constants,
                                          .dataSize = sizeof description->constant_bits,
                                          .pData = description->constant_bits};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = description->subgroup_size};
  /* As vkvet and ggml do. RADV 25.0.7 has a crash that needs it. */
  const VkPipelineCreateFlags flags = gpu->has_statistics ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR : 0;
  const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .flags = flags,
                                            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                      .pNext = description->subgroup_size != 0 ? &size : NULL,
                                                      .flags = description->stage_flags,
                                                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                      .module = module,
                                                      .pName = description->entry_point,
                                                      .pSpecializationInfo = &constants},
                                            .layout = layout};
  VkPipeline pipeline;
  const VkResult result = vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
  require(result != VK_ERROR_OUT_OF_HOST_MEMORY && result != VK_ERROR_OUT_OF_DEVICE_MEMORY, "out of memory");
  if (result != VK_SUCCESS) {
    printf("vkCreateComputePipelines returned %d\n", result);
    exit(kExitNotCompiled);
  }
  return pipeline;
}

Pipeline create_pipeline(const Gpu* gpu, const Description* description) {
  const uint32_t bindings = description->binding_count;
  Pipeline pipeline = {.set_count = bindings > 0 ? description->bindings[bindings - 1].set + 1 : 1};
  for (uint32_t set = 0; set < pipeline.set_count; ++set) {
    pipeline.set_layouts[set] = create_set_layout(gpu->device, description, set);
  }
  const VkPushConstantRange pushed = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                      .size = gpu->properties.limits.maxPushConstantsSize};
  const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = pipeline.set_count,
                                           .pSetLayouts = pipeline.set_layouts,
                                           .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &pushed};
  CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &pipeline.layout));
  pipeline.handle = compile(gpu, description, pipeline.layout);
  return pipeline;
}
