#include "tests/reference/support/driver.hpp"

#include <vulkan/vulkan.h>

#include "base/text/text.hpp"
#include "compute/vulkan/gpu.hpp"
#include "compute/vulkan/structures.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet::reference {
namespace {

constexpr std::uint32_t kBuffers = 4;
constexpr std::uint64_t kBufferBytes = Sample::kElements * sizeof(std::uint32_t);

void require(VkResult result) {
  if (result != VK_SUCCESS) {
    throw std::runtime_error(formatted("a Vulkan call returned {}", static_cast<int>(result)));
  }
}

}  // namespace

// These last until the process ends.
struct Driver::State {
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkDescriptorSet set = VK_NULL_HANDLE;
  std::array<void*, kBuffers> mapped{};
  std::array<VkDeviceAddress, kBuffers> addresses{};

  void open(const FoundDevice& found);
  VkBuffer add_buffer(std::uint32_t index);
  void bind_buffers();
  VkPipeline compile(const Sample& sample) const;
};

void Driver::State::open(const FoundDevice& found) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_4};
  const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  require(vkCreateInstance(&instance_info, nullptr, &instance));
  std::uint32_t count = 1;
  vkEnumeratePhysicalDevices(instance, &count, &physical);

  std::vector<const char*> names;
  decltype(Capabilities::extensions) extensions;
  for (const std::string& name : found.capabilities.extensions) {
    if (name.find("_shader_") != std::string::npos || name.find("cooperative_matrix") != std::string::npos ||
        name.find("workgroup_memory") != std::string::npos) {
      names.push_back(name.c_str());
      extensions.insert(name);
    }
  }
  StructureChain features(true, *found.device.api_version, extensions);
  vkGetPhysicalDeviceFeatures2(physical, features.head<VkPhysicalDeviceFeatures2>());
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo device_info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext = features.head<VkPhysicalDeviceFeatures2>(),
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue_info,
                                       .enabledExtensionCount = static_cast<std::uint32_t>(names.size()),
                                       .ppEnabledExtensionNames = names.data()};
  require(vkCreateDevice(physical, &device_info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);

  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
  VkCommandBufferAllocateInfo commands_info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
  require(vkCreateCommandPool(device, &pool_info, nullptr, &commands_info.commandPool));
  require(vkAllocateCommandBuffers(device, &commands_info, &commands));
}

VkBuffer Driver::State::add_buffer(std::uint32_t index) {
  const VkBufferCreateInfo buffer_info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = kBufferBytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  require(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(physical, &offered);
  std::uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
    ++type;
  }
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo memory_info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                         .pNext = &flags,
                                         .allocationSize = needs.size,
                                         .memoryTypeIndex = type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  require(vkAllocateMemory(device, &memory_info, nullptr, &memory));
  require(vkBindBufferMemory(device, buffer, memory, 0));
  require(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped.at(index)));
  const VkBufferDeviceAddressInfo address_info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer};
  addresses.at(index) = vkGetBufferDeviceAddress(device, &address_info);
  return buffer;
}

void Driver::State::bind_buffers() {
  std::array<VkDescriptorSetLayoutBinding, kBuffers> bindings{};
  for (std::uint32_t index = 0; index < kBuffers; ++index) {
    bindings.at(index) = {index, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo set_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = kBuffers,
                                                 .pBindings = bindings.data()};
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  require(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof addresses};
  const VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .setLayoutCount = 1,
                                               .pSetLayouts = &set_layout,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = &constants};
  require(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));

  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kBuffers};
  const VkDescriptorPoolCreateInfo pool_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorSetAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &set_layout};
  require(vkCreateDescriptorPool(device, &pool_info, nullptr, &allocation.descriptorPool));
  require(vkAllocateDescriptorSets(device, &allocation, &set));
  for (std::uint32_t index = 0; index < kBuffers; ++index) {
    const VkDescriptorBufferInfo range{add_buffer(index), 0, kBufferBytes};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = index,
                                     .descriptorCount = 1,
                                     .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                     .pBufferInfo = &range};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
}

VkPipeline Driver::State::compile(const Sample& sample) const {
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = std::span(sample.spirv()).size_bytes(),
                                      .pCode = sample.spirv().data()};
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<std::uint32_t> values;
  for (const auto& [id, value] : sample.dispatch.specialisation) {
    entries.push_back({id, static_cast<std::uint32_t>(std::span(values).size_bytes()), sizeof(std::uint32_t)});
    values.push_back(static_cast<std::uint32_t>(value));
  }
  const VkSpecializationInfo constants{static_cast<std::uint32_t>(entries.size()), entries.data(),
                                       std::span(values).size_bytes(), values.data()};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .pName = "main",
                                             .pSpecializationInfo = &constants},
                                   .layout = layout};
  require(vkCreateShaderModule(device, &code, nullptr, &info.stage.module));
  VkPipeline pipeline = VK_NULL_HANDLE;
  require(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  vkDestroyShaderModule(device, info.stage.module, nullptr);
  return pipeline;
}

Driver::Driver() : state_(std::make_unique<State>()) {
  const char* chosen = std::getenv("VKVET_TEST_DRIVER");
  setenv("VK_DRIVER_FILES", chosen != nullptr ? chosen : lavapipe_manifest().c_str(), 1);
  const FoundDevice found = list_devices().at(0);
  capabilities_ = found.capabilities;
  state_->open(found);
  state_->bind_buffers();
}

Driver::~Driver() = default;

Driver& Driver::get() {
  // It is never destroyed, because a driver's threads may outlive the process's statics.
  static auto* const kDriver = new Driver();
  return *kDriver;
}

std::vector<Bytes> Driver::run(Sample& sample) const {
  const State& state = *state_;
  const auto addresses = std::as_bytes(std::span(state.addresses));
  sample.dispatch.push_constants.assign(addresses.begin(), addresses.end());
  for (std::uint32_t index = 0; index < kBuffers; ++index) {
    sample.dispatch.buffers[index].device_address = state.addresses.at(index);
    std::memcpy(state.mapped.at(index), sample.buffers[index].data(), kBufferBytes);
  }
  VkPipeline pipeline = state.compile(sample);
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require(vkBeginCommandBuffer(state.commands, &begin));
  vkCmdBindPipeline(state.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(state.commands, VK_PIPELINE_BIND_POINT_COMPUTE, state.layout, 0, 1, &state.set, 0, nullptr);
  vkCmdPushConstants(state.commands, state.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, addresses.size(), addresses.data());
  vkCmdDispatch(state.commands, sample.dispatch.grid[0], sample.dispatch.grid[1], sample.dispatch.grid[2]);
  const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(state.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                       0, nullptr, 0, nullptr);
  require(vkEndCommandBuffer(state.commands));
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &state.commands};
  require(vkQueueSubmit(state.queue, 1, &submit, VK_NULL_HANDLE));
  require(vkQueueWaitIdle(state.queue));
  vkDestroyPipeline(state.device, pipeline, nullptr);

  std::vector<Bytes> after = sample.buffers;
  for (std::uint32_t index = 0; index < kBuffers; ++index) {
    std::memcpy(after[index].data(), state.mapped.at(index), kBufferBytes);
  }
  return after;
}

}  // namespace vkvet::reference
