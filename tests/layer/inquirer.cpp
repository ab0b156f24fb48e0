// Asks the first device the same questions in every way that Vulkan offers, and prints a line for each answer:
// "NAME VALUE". With --vulkan-1.0 it makes an instance of that version, and with --as NAME it gives Vulkan that name.

#include <dlfcn.h>

#include <iostream>

#include "quirks/layer/masking/newer_vulkan.hpp"
#include "tests/layer/client.hpp"

namespace {

void print(const char* name, auto value) { std::cout << name << ' ' << value << '\n'; }

void print_features(const client::Gpu& gpu, const char* query) {
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v11};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &v12};
  VkPhysicalDevice16BitStorageFeaturesKHR storage{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES_KHR, &v13};
  VkPhysicalDeviceFloat16Int8FeaturesKHR types{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT16_INT8_FEATURES_KHR, &storage};
  VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR dot{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES_KHR, &types};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT, &dot};
  VkPhysicalDeviceBufferDeviceAddressFeaturesKHR address{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES_KHR, &sizes};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, &address};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &matrices};
  gpu.function<PFN_vkGetPhysicalDeviceFeatures2>(query)(gpu.physical, &all);
  for (const auto& [name, value] : {std::pair<const char*, VkBool32>{"coopmat", matrices.cooperativeMatrix},
                                    {"storage16", v11.storageBuffer16BitAccess},
                                    {"storage16", storage.storageBuffer16BitAccess},
                                    {"fp16", v12.shaderFloat16},
                                    {"fp16", types.shaderFloat16},
                                    {"int8", v12.shaderInt8},
                                    {"int8", types.shaderInt8},
                                    {"int_dot", v13.shaderIntegerDotProduct},
                                    {"int_dot", dot.shaderIntegerDotProduct},
                                    {"subgroup_size_control", v13.subgroupSizeControl},
                                    {"subgroup_size_control", sizes.subgroupSizeControl},
                                    {"buffer_address", v12.bufferDeviceAddress},
                                    {"buffer_address", address.bufferDeviceAddress}}) {
    print(name, value);
  }
}

void print_limits(const VkPhysicalDeviceLimits& limits) {
  print("maxStorageBufferRange", limits.maxStorageBufferRange);
  print("maxComputeSharedMemorySize", limits.maxComputeSharedMemorySize);
  print("maxComputeWorkGroupInvocations", limits.maxComputeWorkGroupInvocations);
}

void print_properties(const client::Gpu& gpu, const char* query) {
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES, &v11};
  VkPhysicalDeviceMaintenance3Properties third{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, &v13};
  VkPhysicalDeviceMaintenance4Properties fourth{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, &third};
  VkPhysicalDeviceSubgroupProperties subgroup{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &fourth};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup};
  gpu.function<PFN_vkGetPhysicalDeviceProperties2>(query)(gpu.physical, &all);
  print_limits(all.properties.limits);
  print("maxMemoryAllocationSize", v11.maxMemoryAllocationSize);
  print("maxMemoryAllocationSize", third.maxMemoryAllocationSize);
  print("required_size_stages", v13.requiredSubgroupSizeStages);
  print("maxBufferSize", v13.maxBufferSize);
  print("maxBufferSize", fourth.maxBufferSize);
  for (const VkSubgroupFeatureFlags operations : {v11.subgroupSupportedOperations, subgroup.supportedOperations}) {
    print("subgroup_arithmetic", (operations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) != 0);
    print("subgroup_ballot", (operations & VK_SUBGROUP_FEATURE_BALLOT_BIT) != 0);
    print("subgroup_shuffle", (operations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0);
  }
}

void print_lists(const client::Gpu& gpu) {
  for (const std::string& extension : gpu.extensions()) {
    print(extension.c_str(), 1);
  }
  std::uint32_t room = 1;
  VkExtensionProperties first{};
  print("short_list", vkEnumerateDeviceExtensionProperties(gpu.physical, nullptr, &room, &first));
  for (const VkCooperativeMatrixPropertiesKHR& shape : gpu.shapes()) {
    print("shape_type", shape.AType);
    print("accumulator", shape.CType);
  }
}

void print_newer_shapes(const client::Gpu& gpu) {
  namespace newer = vkvet::layer;
  const auto list = gpu.function<newer::GetMatrixProperties2>(newer::kGetMatrixProperties2);
  if (list == nullptr) {
    return;
  }
  const newer::MatrixQuery query{.sType = newer::kMatrixQueryType, .scope = VK_SCOPE_SUBGROUP_KHR};
  std::uint32_t count = 0;
  client::check(list(gpu.physical, &query, &count, nullptr));
  std::vector<newer::MatrixProperties2> shapes(count, {.sType = newer::kMatrixProperties2Type});
  client::check(list(gpu.physical, &query, &count, shapes.data()));
  for (const newer::MatrixProperties2& shape : shapes) {
    print("newer_shape_n", shape.n);
  }
}

void print_creation(const client::Gpu& gpu, const char* name, const void* features,
                    const std::vector<const char*>& extensions) {
  VkDevice device = VK_NULL_HANDLE;
  print(name, gpu.create_device(features, extensions, device));
  if (Dl_info where{}; device != VK_NULL_HANDLE) {
    dladdr(reinterpret_cast<void*>(vkGetDeviceProcAddr(device, "vkCmdDispatch")), &where);
    print("dispatch_is_the_drivers", std::string_view(where.dli_fname).ends_with("libvulkan_lvp.so"));
    vkDestroyDevice(device, nullptr);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view option = argc > 1 ? argv[1] : "";
  const bool old = option == "--vulkan-1.0";
  const client::Gpu gpu(old ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3, option == "--as" ? argv[2] : nullptr);
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(gpu.physical, &properties);
  print_limits(properties.limits);
  print_features(gpu, "vkGetPhysicalDeviceFeatures2KHR");
  print_properties(gpu, "vkGetPhysicalDeviceProperties2KHR");
  print_lists(gpu);
  print_newer_shapes(gpu);
  if (!old) {
    print_features(gpu, "vkGetPhysicalDeviceFeatures2");
    print_properties(gpu, "vkGetPhysicalDeviceProperties2");
    const VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                               .shaderFloat16 = VK_TRUE};
    const VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                               .subgroupSizeControl = VK_TRUE};
    print_creation(gpu, "create_size_control", &v13, {});
    print_creation(gpu, "create_plain", nullptr, {});
    print_creation(gpu, "create_fp16", &v12, {});
    print_creation(gpu, "create_coopmat", nullptr, {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME});
  }
  vkDestroyInstance(gpu.instance, nullptr);
}
