// A runtime that believes the driver: it multiplies two tiles with cooperative matrices if they are advertised, checks
// the product, and prints which kernel it used.
//
//   trusting_runtime [NAME_FOR_VULKAN [scalar]]

#include <algorithm>
#include <array>
#include <span>

#include "tests/layer/client.hpp"

namespace {

using client::check;

constexpr std::uint32_t kCoopmatCode[] =
#include "coopmat.inc"
    ;
constexpr std::uint32_t kScalarCode[] =
#include "scalar.inc"
    ;

// As in product.comp.
struct Tiles {
  std::array<std::uint16_t, 1024> a;
  std::array<std::uint16_t, 1024> b;
  std::array<float, 1024> product;
};

struct Constants {
  std::uint32_t invocations = 8;
  std::uint32_t m = 8;
  std::uint32_t n = 8;
  std::uint32_t k = 8;
};

bool find_shape(const client::Gpu& gpu, Constants& constants) {
  if (std::ranges::count(gpu.extensions(), VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) == 0) {
    return false;
  }
  VkPhysicalDeviceSubgroupProperties subgroup{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup};
  vkGetPhysicalDeviceProperties2(gpu.physical, &properties);
  for (const VkCooperativeMatrixPropertiesKHR& shape : gpu.shapes()) {
    if (shape.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && shape.CType == VK_COMPONENT_TYPE_FLOAT32_KHR) {
      constants = {subgroup.subgroupSize, shape.MSize, shape.NSize, shape.KSize};
      return true;
    }
  }
  return false;
}

VkDevice open_device(const client::Gpu& gpu, bool coopmat) {
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, .cooperativeMatrix = VK_TRUE};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                       coopmat ? &matrices : nullptr};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v11};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &v12};
  v11.storageBuffer16BitAccess = v12.shaderFloat16 = v12.vulkanMemoryModel = v13.maintenance4 = VK_TRUE;
  VkDevice device = VK_NULL_HANDLE;
  check(gpu.create_device(&v13, std::vector<const char*>(coopmat ? 1 : 0, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME),
                          device));
  return device;
}

// Lavapipe has one memory type, which the host sees.
Tiles& make_tiles(VkDevice device, VkBuffer& buffer) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = sizeof(Tiles),
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  check(vkCreateBuffer(device, &info, nullptr, &buffer));
  const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = sizeof(Tiles)};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  check(vkAllocateMemory(device, &allocation, nullptr, &memory));
  check(vkBindBufferMemory(device, buffer, memory, 0));
  void* mapped = nullptr;
  check(vkMapMemory(device, memory, 0, sizeof(Tiles), 0, &mapped));
  return *static_cast<Tiles*>(mapped);
}

VkDescriptorSet describe_buffer(VkDevice device, VkBuffer buffer, VkPipelineLayout& layout) {
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding};
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  check(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));
  const VkPipelineLayoutCreateInfo layout_info{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout};
  check(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  const VkDescriptorPoolCreateInfo pool_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorSetAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &set_layout};
  check(vkCreateDescriptorPool(device, &pool_info, nullptr, &allocation.descriptorPool));
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device, &allocation, &set));
  const VkDescriptorBufferInfo whole{buffer, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = &whole};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  return set;
}

VkPipeline compile(VkDevice device, VkPipelineLayout layout, std::span<const std::uint32_t> code,
                   const Constants& constants) {
  const VkShaderModuleCreateInfo source{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()};
  const VkSpecializationMapEntry entries[]{{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}};
  const VkSpecializationInfo specialization{4, entries, sizeof constants, &constants};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .pName = "main",
                                             .pSpecializationInfo = &specialization},
                                   .layout = layout};
  check(vkCreateShaderModule(device, &source, nullptr, &info.stage.module));
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return pipeline;
}

void dispatch(VkDevice device, VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set) {
  const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
  check(vkCreateCommandPool(device, &pool_info, nullptr, &allocation.commandPool));
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &allocation, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                       nullptr, 0, nullptr);
  check(vkEndCommandBuffer(commands));
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue));
}

}  // namespace

int main(int argc, char** argv) {
  const client::Gpu gpu(VK_API_VERSION_1_3, argc > 1 ? argv[1] : nullptr);
  const bool wants_scalar = argc > 2;
  Constants constants;
  const bool coopmat = !wants_scalar && find_shape(gpu, constants);
  VkDevice device = open_device(gpu, coopmat);
  VkBuffer buffer = VK_NULL_HANDLE;
  Tiles& tiles = make_tiles(device, buffer);
  tiles.a.fill(0x4000);  // 2 as an f16.
  tiles.b.fill(0x4200);  // 3.
  tiles.product.fill(0);
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkDescriptorSet set = describe_buffer(device, buffer, layout);
  using Code = std::span<const std::uint32_t>;
  dispatch(device, compile(device, layout, coopmat ? Code(kCoopmatCode) : Code(kScalarCode), constants), layout, set);
  const float sum = 6.0F * static_cast<float>(constants.k);
  const bool right = std::ranges::all_of(std::span(tiles.product).first(constants.m * constants.n),
                                         [&](float element) { return element == sum; });
  std::printf("%s %s\n", coopmat ? "coopmat" : "scalar", right ? "right" : "wrong");
  return right ? 0 : 1;
}
