// Runs the shader in the file that it is given in each of the ways that real engines have, and prints a sum of the
// results. Every dispatch has another grid. Its two buffers are the same memory.

#include <array>
#include <fstream>
#include <iterator>
#include <numeric>
#include <span>

#include "tests/layer/client.hpp"

namespace {

using client::check;

constexpr VkDeviceSize kSlotBytes = 1024;
constexpr std::uint32_t kSlots = 10;
constexpr std::uint32_t kArgumentsSlot = kSlots - 1;
constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;

struct Kernel {
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

class Engine {
 public:
  explicit Engine(const char* shader_file) {
    check(gpu_.create_device(nullptr, {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}, device_));
    vkGetDeviceQueue(device_, 0, 0, &queue_);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    check(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));
    create_memory();
    std::ifstream file(shader_file, std::ios::binary);
    const std::vector<char> code(std::istreambuf_iterator<char>(file), {});
    const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = code.size(),
                                        .pCode = reinterpret_cast<const std::uint32_t*>(code.data())};
    check(vkCreateShaderModule(device_, &info, nullptr, &shader_));
  }

  float run() {
    VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    dispatch_with_sets(commands);
    dispatch_with_pushed_descriptors(commands);
    check(vkEndCommandBuffer(commands));
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    for (int round = 0; round < 2; ++round) {
      values_[0] = static_cast<float>(round);
      check(vkQueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE));
      check(vkQueueWaitIdle(queue_));
    }
    return std::accumulate(values_.begin(), values_.end(), 0.0F);
  }

 private:
  void create_memory() {
    const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                          .allocationSize = kSlots * kSlotBytes};
    check(vkAllocateMemory(device_, &allocation, nullptr, &memory_));
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = allocation.allocationSize,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
    for (VkBuffer& buffer : buffers_) {
      check(vkCreateBuffer(device_, &info, nullptr, &buffer));
      check(vkBindBufferMemory(device_, buffer, memory_, 0));
    }
    void* mapped = nullptr;
    check(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &mapped));
    values_ = {static_cast<float*>(mapped), kArgumentsSlot * kSlotBytes / sizeof(float)};
    std::iota(values_.begin(), values_.end(), 1.0F);
    *reinterpret_cast<VkDispatchIndirectCommand*>(values_.data() + values_.size()) = {.x = 3, .y = 1, .z = 1};
  }

  Kernel create_kernel(VkDescriptorType type, VkDescriptorSetLayoutCreateFlags flags) const {
    // Out of order, as Vulkan allows.
    const std::array<VkDescriptorSetLayoutBinding, 2> bindings{
        {{1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}, {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}}};
    const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              .flags = flags,
                                              .bindingCount = bindings.size(),
                                              .pBindings = bindings.data()};
    Kernel kernel;
    check(vkCreateDescriptorSetLayout(device_, &set, nullptr, &kernel.set_layout));
    const VkPushConstantRange term{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(float)};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &kernel.set_layout,
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &term};
    check(vkCreatePipelineLayout(device_, &layout, nullptr, &kernel.layout));
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                     .module = shader_,
                                                     .pName = "main"},
                                           .layout = kernel.layout};
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &kernel.pipeline));
    return kernel;
  }

  VkCommandBuffer begin(VkCommandBufferLevel level) const {
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = command_pool_,
                                           .level = level,
                                           .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(device_, &info, &commands));
    const VkCommandBufferInheritanceInfo nothing{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo start{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .pInheritanceInfo = &nothing};
    check(vkBeginCommandBuffer(commands, &start));
    return commands;
  }

  static void bind(VkCommandBuffer commands, const Kernel& kernel, float term) {
    vkCmdBindPipeline(commands, kCompute, kernel.pipeline);
    vkCmdPushConstants(commands, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof term, &term);
  }

  std::array<VkDescriptorBufferInfo, 2> slots(std::uint32_t input, std::uint32_t output) const {
    return {{{buffers_[0], input * kSlotBytes, kSlotBytes}, {buffers_[1], output * kSlotBytes, kSlotBytes}}};
  }

  // One write for both bindings.
  static VkWriteDescriptorSet write_of(VkDescriptorType type, const std::array<VkDescriptorBufferInfo, 2>& ranges) {
    return {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .descriptorCount = 2,
            .descriptorType = type,
            .pBufferInfo = ranges.data()};
  }

  void dispatch_with_sets(VkCommandBuffer commands) const {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    const Kernel kernel = create_kernel(kType, 0);
    const VkDescriptorPoolSize size{kType, 2};
    const VkDescriptorPoolCreateInfo pool{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
    VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &kernel.set_layout};
    check(vkCreateDescriptorPool(device_, &pool, nullptr, &allocation.descriptorPool));
    const auto ranges = slots(0, 0);
    VkWriteDescriptorSet write = write_of(kType, ranges);
    check(vkAllocateDescriptorSets(device_, &allocation, &write.dstSet));
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    const auto bind_slots = [&](VkCommandBuffer into, std::uint32_t input, std::uint32_t output) {
      const std::array<std::uint32_t, 2> offsets{input * std::uint32_t{kSlotBytes}, output * std::uint32_t{kSlotBytes}};
      bind(into, kernel, static_cast<float>(output));
      vkCmdBindDescriptorSets(into, kCompute, kernel.layout, 0, 1, &write.dstSet, offsets.size(), offsets.data());
    };
    bind_slots(commands, 0, 1);
    vkCmdDispatch(commands, 1, 1, 1);
    bind_slots(commands, 2, 2);  // In place.
    vkCmdDispatch(commands, 2, 1, 1);
    bind_slots(commands, 0, 3);
    vkCmdDispatchIndirect(commands, buffers_[0], kArgumentsSlot * kSlotBytes);
    VkCommandBuffer secondary = begin(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    bind_slots(secondary, 0, 4);
    vkCmdDispatch(secondary, 4, 1, 1);
    check(vkEndCommandBuffer(secondary));
    vkCmdExecuteCommands(commands, 1, &secondary);
  }

  void dispatch_with_pushed_descriptors(VkCommandBuffer commands) const {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const Kernel kernel = create_kernel(kType, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
    bind(commands, kernel, 1);
    const auto pushed = slots(0, 5);
    const VkWriteDescriptorSet write = write_of(kType, pushed);
    gpu_.function<PFN_vkCmdPushDescriptorSetKHR>("vkCmdPushDescriptorSetKHR")(commands, kCompute, kernel.layout, 0, 1,
                                                                              &write);
    vkCmdDispatch(commands, 5, 1, 1);

    constexpr std::size_t kStride = sizeof(VkDescriptorBufferInfo);
    const std::array<VkDescriptorUpdateTemplateEntry, 2> entries{
        {{0, 0, 1, kType, 0, kStride}, {1, 0, 1, kType, kStride, kStride}}};
    const VkDescriptorUpdateTemplateCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
        .descriptorUpdateEntryCount = entries.size(),
        .pDescriptorUpdateEntries = entries.data(),
        .templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR,
        .pipelineBindPoint = kCompute,
        .pipelineLayout = kernel.layout};
    VkDescriptorUpdateTemplate update = VK_NULL_HANDLE;
    check(vkCreateDescriptorUpdateTemplate(device_, &info, nullptr, &update));
    const auto push = gpu_.function<PFN_vkCmdPushDescriptorSetWithTemplateKHR>("vkCmdPushDescriptorSetWithTemplateKHR");
    push(commands, update, kernel.layout, 0, slots(0, 6).data());
    vkCmdDispatch(commands, 6, 1, 1);
  }

  client::Gpu gpu_{VK_API_VERSION_1_3};
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  std::array<VkBuffer, 2> buffers_{};
  std::span<float> values_;
  VkShaderModule shader_ = VK_NULL_HANDLE;
};

}  // namespace

int main(int argc, char** argv) {
  static Engine engine(argv[argc - 1]);
  std::printf("sum %.0f\n", engine.run());
}
