// Opens a device, and tells what its errors mean.

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/vulkan/state.hpp"
#include "compute/vulkan/structures.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kMostBindings = 8;

// What the shaders and the checks use besides the members that kFeatures names.
constexpr auto kSupportingFeatures = std::to_array<std::string_view>(
    {"computeFullSubgroups", "cooperativeMatrixBlockLoads", "cooperativeMatrixConversions",
     "cooperativeMatrixFlexibleDimensions", "cooperativeMatrixPerElementOperations", "cooperativeMatrixReductions",
     "cooperativeMatrixTensorAddressing", "deviceFault", "maintenance4", "pipelineExecutableInfo", "pushDescriptor",
     "timelineSemaphore", "shaderBFloat16CooperativeMatrix", "shaderInt16", "shaderInt64",
     "shaderSubgroupExtendedTypes", "storageBuffer8BitAccess", "vulkanMemoryModel", "vulkanMemoryModelDeviceScope"});

decltype(Capabilities::extensions) extensions_to_enable(const FoundDevice& found) {
  decltype(Capabilities::extensions) names{VK_EXT_DEVICE_FAULT_EXTENSION_NAME,
                                           VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,
                                           VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
                                           VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME,
                                           VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                                           "VK_KHR_portability_subset"};
  for (const Feature& feature : kFeatures) {
    // ANV lists VK_NV_cooperative_matrix2 with a largest dimension of 0, which would then bind KHR matrices too.
    if (is_advertised(feature, found.capabilities) != false) {
      names.emplace(feature.extension);
    }
  }
  if (found.device.api_version < VK_API_VERSION_1_3) {
    names.insert({VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME,
                  VK_KHR_MAINTENANCE_4_EXTENSION_NAME});
  }
  std::erase_if(names, [&](const std::string& name) { return !found.capabilities.has(name); });
  return names;
}

// What some extensions for shaders cannot be enabled without.
constexpr std::array<std::array<std::string_view, 2>, 2> kPrerequisites{{
    {VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME},
    {VK_KHR_SHADER_QUAD_CONTROL_EXTENSION_NAME, VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME},
}};

// A feature brings its extension, and an extension all its features.
void add_for_cases(const CaseFeatures& names, const FoundDevice& found, decltype(Capabilities::extensions)& extensions,
                   std::vector<std::string_view>& features) {
  const std::uint32_t version = *found.device.api_version;
  for (const std::string& name : names) {
    const bool is_extension = found.capabilities.extensions.contains(name);
    const std::vector<std::string_view> brought =
        is_extension ? features_of_extension(name) : std::vector<std::string_view>{name};
    features.insert(features.end(), brought.begin(), brought.end());
    // The structure of a promoted extension must not stand beside that of the version which has it.
    if (brought.empty() || !is_core_feature(brought.front(), version)) {
      extensions.emplace(is_extension ? name : extension_with_feature(name, found.capabilities));
    }
  }
  for (const auto& [extension, prerequisite] : kPrerequisites) {
    if (extensions.contains(extension)) {
      extensions.emplace(prerequisite);
    }
  }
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

struct QueuePlace {
  std::uint32_t family = 0;
  std::uint32_t index = 0;
};

// As engines choose it: a family that only transfers, or else a second queue for compute, or else the first.
QueuePlace choose_transfer_queue(const std::vector<vk::QueueFamilyProperties>& families, std::uint32_t compute_family) {
  using enum vk::QueueFlagBits;
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    if ((families[family].queueFlags & ~(eSparseBinding | eProtected)) == eTransfer) {
      return {.family = family};
    }
  }
  return {.family = compute_family, .index = families[compute_family].queueCount > 1 ? 1U : 0U};
}

vk::raii::Device create_device(const Gpu::State& gpu, QueuePlace transfer, const CaseFeatures& for_cases) {
  auto extensions = extensions_to_enable(gpu.found);
  std::vector<std::string_view> wanted(kSupportingFeatures.begin(), kSupportingFeatures.end());
  std::ranges::transform(kFeatures, std::back_inserter(wanted), &Feature::member);
  add_for_cases(for_cases, gpu.found, extensions, wanted);
  std::vector<const char*> names;
  std::ranges::transform(extensions, std::back_inserter(names), [](const std::string& name) { return name.c_str(); });
  StructureChain features(true, *gpu.found.device.api_version, extensions);
  vkGetPhysicalDeviceFeatures2(*gpu.physical, features.head<VkPhysicalDeviceFeatures2>());
  features.keep_only(wanted);

  constexpr std::array<float, 2> kPriorities{1, 1};
  std::vector<vk::DeviceQueueCreateInfo> queues{
      {.queueFamilyIndex = gpu.queue_family, .queueCount = 1, .pQueuePriorities = kPriorities.data()}};
  if (transfer.family == gpu.queue_family) {
    queues.front().queueCount = transfer.index + 1;
  } else {
    queues.push_back({.queueFamilyIndex = transfer.family, .queueCount = 1, .pQueuePriorities = kPriorities.data()});
  }
  return gpu.physical.createDevice({.pNext = features.head<VkPhysicalDeviceFeatures2>(),
                                    .queueCreateInfoCount = static_cast<std::uint32_t>(queues.size()),
                                    .pQueueCreateInfos = queues.data(),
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

}  // namespace

bool is_out_of_memory(vk::Result result) {
  using enum vk::Result;
  return result == eErrorOutOfHostMemory || result == eErrorOutOfDeviceMemory || result == eErrorMemoryMapFailed ||
         result == eErrorTooManyObjects || result == eErrorOutOfPoolMemory || result == eErrorFragmentation;
}

Gpu::State::State(std::uint32_t index, const std::optional<CaseFeatures>& for_cases)
    : found(describe(instance, index)),
      physical(instance.devices.at(index)),
      has_uniform_buffers(for_cases.has_value()) {
  if (found.device.api_version < VK_API_VERSION_1_2) {
    throw std::runtime_error(found.device.name + " has no Vulkan 1.2, which the kernels need");
  }
  const auto families = physical.getQueueFamilyProperties();
  const vk::PhysicalDeviceLimits limits = physical.getProperties().limits;
  queue_family = choose_queue_family(families);
  timestamp_bits = families[queue_family].timestampValidBits;
  timestamp_seconds = limits.timestampPeriod * 1e-9;
  most_groups = limits.maxComputeWorkGroupCount[0];
  has_statistics = found.capabilities.has("pipelineExecutableInfo");
  const QueuePlace transfer = choose_transfer_queue(families, queue_family);
  transfer_family = transfer.family;
  device = create_device(*this, transfer, for_cases.value_or(CaseFeatures()));
  queue = device.getQueue(queue_family, 0);
  transfer_queue = device.getQueue(transfer.family, transfer.index);

  // One layout serves every shader.
  bindings = std::min(kMostBindings, limits.maxPerStageDescriptorStorageBuffers);
  set_layout = create_set_layout(bindings, {});
  layout = create_pipeline_layout(set_layout);
}

Gpu::Gpu(std::uint32_t index, const std::optional<CaseFeatures>& for_cases)
    : state_(std::make_unique<State>(index, for_cases)) {}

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
