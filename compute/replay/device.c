/* Chooses a device, and opens it with all that compute shaders use. */
#include "replay.h"

/* The same model counts most, and then the same driver. */
static int likeness(VkPhysicalDevice physical, const Description* description) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  if (properties.vendorID != description->vendor_id || properties.deviceID != description->device_id) {
    return 0;
  }
  return properties.driverVersion == description->driver_version ? 2 : 1;
}

static VkPhysicalDevice choose_device(const Description* description) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  static VkInstance instance;
  CHECK(vkCreateInstance(&info, NULL, &instance));
  VkPhysicalDevice all[kMostItems];
  uint32_t count = kMostItems;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, all));
  require(count > 0, "there is no Vulkan device");
  VkPhysicalDevice best = all[0];
  for (uint32_t index = 1; index < count; ++index) {
    best = likeness(all[index], description) > likeness(best, description) ? all[index] : best;
  }
  return best;
}

static uint32_t find_compute_family(VkPhysicalDevice physical) {
  VkQueueFamilyProperties families[kMostItems];
  uint32_t count = kMostItems;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  uint32_t family = 0;
  while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) {
    ++family;
  }
  require(family < count, "the device has no compute queue");
  return family;
}

static int has_extension(VkPhysicalDevice physical, const char* name) {
  static VkExtensionProperties all[4 * kMostItems];
  uint32_t count = 4 * kMostItems;
  CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all));
  for (uint32_t index = 0; index < count; ++index) {
    if (strcmp(all[index].extensionName, name) == 0) {
      return 1;
    }
  }
  return 0;
}

/* Each has the number of its feature structure, so that old headers will do. */
static const struct {
  const char* name;
  int structure;
} kExtensions[] = {{"VK_EXT_robustness2", 1000286000},
                   {"VK_EXT_shader_atomic_float", 1000260000},
                   {"VK_EXT_shader_float8", 1000567000},
                   {"VK_EXT_subgroup_size_control", 1000225002},
                   {"VK_KHR_cooperative_matrix", 1000506000},
                   {"VK_KHR_maintenance4", 1000413000},
                   {"VK_KHR_pipeline_executable_properties", 1000269000},
                   {"VK_KHR_shader_bfloat16", 1000141000},
                   {"VK_KHR_shader_float_controls2", 1000528000},
                   {"VK_KHR_shader_integer_dot_product", 1000280000},
                   {"VK_KHR_shader_maximal_reconvergence", 1000434000},
                   {"VK_KHR_shader_subgroup_rotate", 1000416000},
                   {"VK_KHR_shader_subgroup_uniform_control_flow", 1000323000},
                   {"VK_KHR_workgroup_memory_explicit_layout", 1000336000},
                   {"VK_KHR_zero_initialize_workgroup_memory", 1000325000},
                   {"VK_NV_cooperative_matrix2", 1000593000}};
enum { kExtensionCount = sizeof kExtensions / sizeof kExtensions[0], kRobustness2 = 0, kMostFeatures = 64 };

/* With every feature of Vulkan 1.2 and of those extensions that it has, but with only the robustness asked for. */
static VkDevice create_device(const Gpu* gpu, uint32_t robustness) {
  static struct {
    VkBaseOutStructure head;
    VkBool32 members[kMostFeatures];
  } extension_features[kExtensionCount];
  VkPhysicalDeviceVulkan11Features v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                          .pNext = &v11};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v12};
  const char* enabled[kExtensionCount];
  uint32_t enabled_count = 0;
  for (int index = 0; index < kExtensionCount; ++index) {
    if (has_extension(gpu->physical, kExtensions[index].name) && (index != kRobustness2 || robustness == 2)) {
      enabled[enabled_count++] = kExtensions[index].name;
      extension_features[index].head.sType = (VkStructureType)kExtensions[index].structure;
      extension_features[index].head.pNext = features.pNext;
      features.pNext = &extension_features[index];
    }
  }
  vkGetPhysicalDeviceFeatures2(gpu->physical, &features);
  features.features.robustBufferAccess = robustness > 0;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = gpu->queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = enabled_count,
                                   .ppEnabledExtensionNames = enabled};
  VkDevice device;
  CHECK(vkCreateDevice(gpu->physical, &info, NULL, &device));
  return device;
}

static int has_subgroup_size(VkPhysicalDevice physical, uint32_t size) {
  VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &sizes};
  vkGetPhysicalDeviceProperties2(physical, &properties);
  return size >= sizes.minSubgroupSize && size <= sizes.maxSubgroupSize;
}

/* Otherwise a failure would be ours, and not the driver's. */
static void require_support(const Gpu* gpu, const Description* description) {
  require(gpu->properties.apiVersion >= VK_API_VERSION_1_2, "the device lacks Vulkan 1.2");
  for (uint32_t index = 0; index < description->extension_count; ++index) {
    char complaint[2 * kLongestName];
    snprintf(complaint, sizeof complaint, "the device lacks %s", description->extensions[index]);
    require(has_extension(gpu->physical, description->extensions[index]), complaint);
  }
  require(description->subgroup_size == 0 || has_subgroup_size(gpu->physical, description->subgroup_size),
          "the device lacks the subgroup size");
  require(description->push_count * sizeof(uint32_t) <= gpu->properties.limits.maxPushConstantsSize,
          "the device takes fewer push constants");
  for (int axis = 0; axis < 3; ++axis) {
    require(description->grid[axis] <= gpu->properties.limits.maxComputeWorkGroupCount[axis],
            "the device takes fewer workgroups");
  }
}

Gpu open_gpu(const Description* description) {
  Gpu gpu = {.physical = choose_device(description)};
  gpu.has_statistics = has_extension(gpu.physical, "VK_KHR_pipeline_executable_properties");
  vkGetPhysicalDeviceProperties(gpu.physical, &gpu.properties);
  printf("%s, driver version 0x%08x\n", gpu.properties.deviceName, gpu.properties.driverVersion);
  fflush(stdout); /* The driver may crash. */
  require_support(&gpu, description);
  gpu.queue_family = find_compute_family(gpu.physical);
  gpu.device = create_device(&gpu, description->robustness);
  return gpu;
}
