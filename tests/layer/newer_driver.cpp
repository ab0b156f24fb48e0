// A layer that gives lavapipe the matrix query of VK_EXT_cooperative_matrix_maintenance1. It lists two shapes: 16x16x16
// with an f32 accumulator, and 16x8x16 with an f16 one.

#include <algorithm>
#include <array>

#include "quirks/layer/chain.hpp"
#include "quirks/layer/masking/newer_vulkan.hpp"

namespace vkvet::layer {
namespace {

constexpr VkComponentTypeKHR kF16 = VK_COMPONENT_TYPE_FLOAT16_KHR;
constexpr VkComponentTypeKHR kF32 = VK_COMPONENT_TYPE_FLOAT32_KHR;

constexpr std::array<MatrixProperties2, 2> kShapes{{
    {.sType = kMatrixProperties2Type, .m = 16, .n = 16, .k = 16, .a = kF16, .b = kF16, .c = kF32, .result = kF32},
    {.sType = kMatrixProperties2Type, .m = 16, .n = 8, .k = 16, .a = kF16, .b = kF16, .c = kF16, .result = kF16},
}};

VkResult list_shapes(VkPhysicalDevice /*physical*/, const MatrixQuery* /*query*/, std::uint32_t* count,
                     MatrixProperties2* shapes) {
  if (shapes == nullptr) {
    *count = kShapes.size();
    return VK_SUCCESS;
  }
  *count = std::min<std::uint32_t>(*count, kShapes.size());
  std::copy_n(kShapes.begin(), *count, shapes);
  return *count < kShapes.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

}  // namespace

Hooks hooks() {
  Hook query(kGetMatrixProperties2, list_shapes);
  query.is_added = true;
  return {.instance = {query}};
}

}  // namespace vkvet::layer
