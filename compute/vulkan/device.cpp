// Opens a device, and makes its pipelines.

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/vulkan/state.hpp"
#include "compute/vulkan/structures.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kMostBindings = 8;

// What shaders use besides the members that kFeatures names.
constexpr std::array<std::string_view, 16> kSupportingFeatures{"computeFullSubgroups",
                                                               "cooperativeMatrixBlockLoads",
                                                               "cooperativeMatrixConversions",
                                                               "cooperativeMatrixFlexibleDimensions",
                                                               "cooperativeMatrixPerElementOperations",
                                                               "cooperativeMatrixReductions",
                                                               "cooperativeMatrixTensorAddressing",
                                                               "deviceFault",
                                                               "maintenance4",
                                                               "shaderBFloat16CooperativeMatrix",
                                                               "shaderInt16",
                                                               "shaderInt64",
                                                               "shaderSubgroupExtendedTypes",
                                                               "storageBuffer8BitAccess",
                                                               "vulkanMemoryModel",
                                                               "vulkanMemoryModelDeviceScope"};

decltype(Capabilities::extensions) extensions_to_enable(const FoundDevice& found) {
  decltype(Capabilities::extensions) names{VK_EXT_DEVICE_FAULT_EXTENSION_NAME, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,
                                           "VK_KHR_portability_subset"};
  for (const Feature& feature : kFeatures) {
    names.emplace(feature.extension);
  }
  if (found.device.api_version < VK_API_VERSION_1_3) {
    names.insert({VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME,
                  VK_KHR_MAINTENANCE_4_EXTENSION_NAME});
  }
  std::erase_if(names, [&](const std::string& name) { return !found.capabilities.has(name); });
  return names;
}

// A family without graphics, where there is one, keeps long dispatches away from the desktop.
std::uint32_t choose_queue_family(const std::vector<vk::QueueFamilyProperties>& families) {
  const auto merit = [](const vk::QueueFamilyProperties& family) {
    return std::tuple(static_cast<bool>(family.queueFlags & vk::QueueFlagBits::eCompute),
                      family.timestampValidBits != 0, !(family.queueFlags & vk::QueueFlagBits::eGraphics));
  };
  const auto best = std::ranges::max_element(families, {}, merit);
  if (best == families.end() || !(best->queueFlags & vk::QueueFlagBits::eCompute)) {
    throw std::runtime_error("the device has no compute queue");
  }
  return static_cast<std::uint32_t>(best - families.begin());
}

vk::raii::Device create_device(const Gpu::State& gpu) {
  const auto extensions = extensions_to_enable(gpu.found);
  std::vector<const char*> names;
  std::ranges::transform(extensions, std::back_inserter(names), [](const std::string& name) { return name.c_str(); });
  std::vector<std::string_view> wanted(kSupportingFeatures.begin(), kSupportingFeatures.end());
  std::ranges::transform(kFeatures, std::back_inserter(wanted), &Feature::member);
  StructureChain features(true, *gpu.found.device.api_version, extensions);
  vkGetPhysicalDeviceFeatures2(*gpu.physical, features.head<VkPhysicalDeviceFeatures2>());
  features.keep_only(wanted);

  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue{
      .queueFamilyIndex = gpu.queue_family, .queueCount = 1, .pQueuePriorities = &priority};
  return gpu.physical.createDevice({.pNext = features.head<VkPhysicalDeviceFeatures2>(),
                                    .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queue,
                                    .enabledExtensionCount = static_cast<std::uint32_t>(names.size()),
                                    .ppEnabledExtensionNames = names.data()});
}

// What VK_EXT_device_fault knows of a lost device.
std::string fault_details(const Gpu::State& gpu) {
  const auto get_fault = gpu.device.getDispatcher()->vkGetDeviceFaultInfoEXT;
  VkDeviceFaultCountsEXT counts{.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT};
  if (!gpu.found.capabilities.has("deviceFault") || get_fault(*gpu.device, &counts, nullptr) < 0) {
    return "";
  }
  std::vector<VkDeviceFaultAddressInfoEXT> addresses(counts.addressInfoCount);
  std::vector<VkDeviceFaultVendorInfoEXT> vendor(counts.vendorInfoCount);
  counts.vendorBinarySize = 0;
  VkDeviceFaultInfoEXT fault{.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT,
                             .pAddressInfos = addresses.data(),
                             .pVendorInfos = vendor.data()};
  if (get_fault(*gpu.device, &counts, &fault) < 0) {
    return "";
  }
  std::string details = std::string("; the driver says: ") + std::data(fault.description);
  for (const auto& address : addresses) {
    details +=
        formatted("; {} at {:#x}", vk::to_string(static_cast<vk::DeviceFaultAddressTypeEXT>(address.addressType)),
                  address.reportedAddress);
  }
  for (const auto& info : vendor) {
    details += formatted("; {} (code {:#x})", std::string(std::data(info.description)), info.vendorFaultCode);
  }
  return details;
}

bool is_out_of_memory(vk::Result result) {
  using enum vk::Result;
  return result == eErrorOutOfHostMemory || result == eErrorOutOfDeviceMemory || result == eErrorMemoryMapFailed ||
         result == eErrorTooManyObjects || result == eErrorOutOfPoolMemory || result == eErrorFragmentation;
}

}  // namespace

Gpu::State::State(std::uint32_t index) : found(describe(instance, index)), physical(instance.devices.at(index)) {
  if (found.device.api_version < VK_API_VERSION_1_2) {
    throw std::runtime_error(found.device.name + " has no Vulkan 1.2, which the kernels need");
  }
  const auto families = physical.getQueueFamilyProperties();
  const vk::PhysicalDeviceLimits limits = physical.getProperties().limits;
  queue_family = choose_queue_family(families);
  timestamp_bits = families[queue_family].timestampValidBits;
  timestamp_seconds = limits.timestampPeriod * 1e-9;
  most_groups = limits.maxComputeWorkGroupCount[0];
  device = create_device(*this);
  queue = device.getQueue(queue_family, 0);

  // One layout serves every shader.
  bindings = std::min(kMostBindings, limits.maxPerStageDescriptorStorageBuffers);
  std::vector<vk::DescriptorSetLayoutBinding> slots(bindings);
  for (std::uint32_t i = 0; i < bindings; ++i) {
    slots[i] = {i, vk::DescriptorType::eStorageBuffer, 1, vk::ShaderStageFlagBits::eCompute};
  }
  set_layout = device.createDescriptorSetLayout({.bindingCount = bindings, .pBindings = slots.data()});
  const vk::PushConstantRange constants{vk::ShaderStageFlagBits::eCompute, 0, kPushConstantBytes};
  layout = device.createPipelineLayout({.setLayoutCount = 1,
                                        .pSetLayouts = &*set_layout,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &constants});
}

Gpu::Gpu(std::uint32_t index) : state_(std::make_unique<State>(index)) {}

Gpu::~Gpu() = default;

const FoundDevice& Gpu::found() const { return state_->found; }

std::map<std::string, std::string> Gpu::notes() const {
  const auto chosen = [&types = state_->found.capabilities.memory_types](MemoryUse use) {
    return describe_memory_type(types, choose_memory_type(types, ~0U, use, 0));
  };
  return {{"queue_family", std::to_string(state_->queue_family)},
          {"timestamp_bits", std::to_string(state_->timestamp_bits)},
          {"tensor_memory", chosen(MemoryUse::kTensor)},
          {"staging_memory", chosen(MemoryUse::kStaging)}};
}

std::shared_ptr<Pipeline> Gpu::compile(const Program& program) const try {
  const auto code = spirv_of(program);
  const auto module = state_->device.createShaderModule({.codeSize = code.size_bytes(), .pCode = code.data()});
  std::vector<std::uint32_t> values{program.lanes};
  values.insert(values.end(), program.constants.begin(), program.constants.end());
  std::vector<vk::SpecializationMapEntry> entries(values.size());
  for (std::uint32_t id = 0; id < values.size(); ++id) {
    entries[id] = {id, id * 4, 4};
  }
  const vk::SpecializationInfo constants{static_cast<std::uint32_t>(entries.size()), entries.data(), values.size() * 4,
                                         values.data()};
  const vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo size{.requiredSubgroupSize = program.subgroup_size};
  const vk::PipelineShaderStageCreateInfo stage{
      .pNext = program.subgroup_size != 0 ? &size : nullptr,
      .flags = program.full_subgroups ? vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups
                                      : vk::PipelineShaderStageCreateFlags(),
      .stage = vk::ShaderStageFlagBits::eCompute,
      .module = module,
      .pName = "main",
      .pSpecializationInfo = &constants};
  return std::make_shared<Pipeline>(Pipeline{
      state_->device.createComputePipeline(nullptr, {.stage = stage, .layout = state_->layout}), program.by_address});
} catch (const vk::SystemError& error) {
  const auto result = static_cast<vk::Result>(error.code().value());
  if (is_out_of_memory(result) || result == vk::Result::eErrorDeviceLost) {
    throw;
  }
  throw JobEnded(Outcome::kCompileError,
                 formatted("{} did not compile: {}", program.shader, std::string(error.what())));
}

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
  const vk::DescriptorPoolSize size{vk::DescriptorType::eStorageBuffer, state_->bindings};
  bound->pool = state_->device.createDescriptorPool({.maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size});
  bound->set = state_->device
                   .allocateDescriptorSets(
                       {.descriptorPool = bound->pool, .descriptorSetCount = 1, .pSetLayouts = &*state_->set_layout})
                   .front()
                   .release();
  for (std::uint32_t binding = 0; const BufferView& view : buffers) {
    const vk::DescriptorBufferInfo range{view.buffer->handle, view.offset, view.bytes};
    state_->device.updateDescriptorSets(vk::WriteDescriptorSet{.dstSet = bound->set,
                                                               .dstBinding = binding++,
                                                               .descriptorCount = 1,
                                                               .descriptorType = vk::DescriptorType::eStorageBuffer,
                                                               .pBufferInfo = &range},
                                        {});
  }
  return bound;
}

std::optional<JobEnded> Gpu::diagnose(const std::system_error& error) const {
  if (error.code().category() != vk::errorCategory()) {
    return std::nullopt;
  }
  const auto result = static_cast<vk::Result>(error.code().value());
  if (result == vk::Result::eErrorDeviceLost) {
    return JobEnded(Outcome::kDeviceLost, error.what() + fault_details(*state_));
  }
  return JobEnded(is_out_of_memory(result) ? Outcome::kOutOfMemory : Outcome::kCrash, error.what());
}

}  // namespace vkvet
