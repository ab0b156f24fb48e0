// The driver's answers about a physical device, without what is hidden.

#include <algorithm>

#include "quirks/layer/hooks/hooks.hpp"
#include "quirks/layer/masking/masking.hpp"
#include "quirks/layer/masking/newer_vulkan.hpp"

namespace vkvet::layer {
namespace {

constexpr char kGetExtensions[] = "vkEnumerateDeviceExtensionProperties";
constexpr char kGetProperties[] = "vkGetPhysicalDeviceProperties";
constexpr char kGetProperties2[] = "vkGetPhysicalDeviceProperties2";
constexpr char kGetProperties2Khr[] = "vkGetPhysicalDeviceProperties2KHR";
constexpr char kGetFeatures2[] = "vkGetPhysicalDeviceFeatures2";
constexpr char kGetFeatures2Khr[] = "vkGetPhysicalDeviceFeatures2KHR";
constexpr char kGetShapesKhr[] = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
constexpr char kGetShapesNv[] = "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV";
constexpr char kGetFlexibleShapes[] = "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";

const Restrictions& restrictions_of(VkPhysicalDevice physical) { return state_of(physical).restrictions; }

// Answers a list query without some of its items. `query(count, items)` is the next layer's.
template <class Item>
VkResult list_without(const auto& is_hidden, const auto& query, const Item& blank, std::uint32_t* count, Item* items) {
  std::uint32_t total = 0;
  if (const VkResult result = query(&total, nullptr); result != VK_SUCCESS) {
    return result;
  }
  std::vector<Item> shown(total, blank);
  if (const VkResult result = query(&total, shown.data()); result < VK_SUCCESS) {
    return result;
  }
  shown.resize(total);
  std::erase_if(shown, is_hidden);
  const auto shown_count = static_cast<std::uint32_t>(shown.size());
  if (items == nullptr) {
    *count = shown_count;
    return VK_SUCCESS;
  }
  *count = std::min(*count, shown_count);
  for (std::uint32_t index = 0; index < *count; ++index) {
    if constexpr (requires { items->pNext; }) {
      shown[index].pNext = items[index].pNext;
    }
    items[index] = shown[index];
  }
  return *count < shown_count ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult get_extensions(VkPhysicalDevice physical, const char* layer, std::uint32_t* count,
                        VkExtensionProperties* extensions) noexcept {
  const Restrictions& restrictions = restrictions_of(physical);
  const auto is_hidden = [&](const VkExtensionProperties& extension) {
    return hides_extension(restrictions, extension.extensionName);
  };
  const auto query = [&](std::uint32_t* total, VkExtensionProperties* all) {
    return next<PFN_vkEnumerateDeviceExtensionProperties>(physical, kGetExtensions)(physical, layer, total, all);
  };
  return list_without(is_hidden, query, VkExtensionProperties{}, count, extensions);
}

// Answers a query for matrix shapes that belongs to `feature`. `to_shape` reads one of its items.
template <class Item>
VkResult list_shapes(const Restrictions& restrictions, std::string_view feature, const auto& to_shape,
                     const auto& query, const Item& blank, std::uint32_t* count, Item* items) {
  // Without asking the driver, whose fault may lie in this very query.
  if (restrictions.hides(feature)) {
    *count = 0;
    return VK_SUCCESS;
  }
  if (restrictions.hidden.empty()) {
    return query(count, items);
  }
  const auto is_hidden = [&](const Item& item) { return hides_shape(restrictions, to_shape(item)); };
  return list_without(is_hidden, query, blank, count, items);
}

MatrixShape shape_of(const VkCooperativeMatrixPropertiesKHR& item) {
  return {item.MSize, item.NSize, item.KSize, item.AType, item.BType, item.CType, item.ResultType, item.scope};
}

MatrixShape shape_of(const VkCooperativeMatrixPropertiesNV& item) {
  return {item.MSize, item.NSize, item.KSize, item.AType, item.BType, item.CType, item.DType, item.scope};
}

MatrixShape shape_of(const VkCooperativeMatrixFlexibleDimensionsPropertiesNV& item) {
  return {item.MGranularity, item.NGranularity, item.KGranularity, item.AType,
          item.BType,        item.CType,        item.ResultType,   item.scope};
}

template <const char* Name, class Item, VkStructureType Type>
VkResult get_shapes(VkPhysicalDevice physical, std::uint32_t* count, Item* items) noexcept {
  const std::string_view feature = std::string_view(Name) == kGetFlexibleShapes ? "coopmat2" : "coopmat";
  const auto to_shape = [](const Item& item) { return shape_of(item); };
  const auto query = [&](std::uint32_t* total, Item* all) {
    return next<VkResult (*)(VkPhysicalDevice, std::uint32_t*, Item*)>(physical, Name)(physical, total, all);
  };
  const Item blank{.sType = Type, .scope = VK_SCOPE_SUBGROUP_KHR};
  return list_shapes(restrictions_of(physical), feature, to_shape, query, blank, count, items);
}

VkResult get_shapes2(VkPhysicalDevice physical, const MatrixQuery* asked, std::uint32_t* count,
                     MatrixProperties2* items) noexcept {
  const auto to_shape = [&](const MatrixProperties2& item) {
    return MatrixShape{item.m, item.n, item.k, item.a, item.b, item.c, item.result, asked->scope};
  };
  const auto query = [&](std::uint32_t* total, MatrixProperties2* all) {
    return next<GetMatrixProperties2>(physical, kGetMatrixProperties2)(physical, asked, total, all);
  };
  const MatrixProperties2 blank{.sType = kMatrixProperties2Type};
  return list_shapes(restrictions_of(physical), "coopmat", to_shape, query, blank, count, items);
}

template <const char* Name, class Answer>
void get_chain(VkPhysicalDevice physical, Answer* answer) noexcept {
  next<void (*)(VkPhysicalDevice, Answer*)>(physical, Name)(physical, answer);
  mask(restrictions_of(physical), *answer);
}

void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) noexcept {
  next<PFN_vkGetPhysicalDeviceProperties>(physical, kGetProperties)(physical, properties);
  mask(restrictions_of(physical), properties->limits);
}

}  // namespace

std::vector<Hook> query_hooks() {
  return {
      {kGetExtensions, get_extensions},
      {kGetProperties, get_properties},
      {kGetProperties2, get_chain<kGetProperties2, VkPhysicalDeviceProperties2>},
      {kGetProperties2Khr, get_chain<kGetProperties2Khr, VkPhysicalDeviceProperties2>},
      {kGetFeatures2, get_chain<kGetFeatures2, VkPhysicalDeviceFeatures2>},
      {kGetFeatures2Khr, get_chain<kGetFeatures2Khr, VkPhysicalDeviceFeatures2>},
      {kGetShapesKhr, get_shapes<kGetShapesKhr, VkCooperativeMatrixPropertiesKHR,
                                 VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR>},
      {kGetShapesNv,
       get_shapes<kGetShapesNv, VkCooperativeMatrixPropertiesNV, VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_NV>},
      {kGetFlexibleShapes, get_shapes<kGetFlexibleShapes, VkCooperativeMatrixFlexibleDimensionsPropertiesNV,
                                      VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV>},
      {kGetMatrixProperties2, get_shapes2},
  };
}

}  // namespace vkvet::layer
