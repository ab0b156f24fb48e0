#include "quirks/layer/masking/masking.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

bool hides_type(const Restrictions& restrictions, VkComponentTypeKHR type) {
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR:
      return restrictions.hides("fp16");
    case VK_COMPONENT_TYPE_BFLOAT16_KHR:
      return restrictions.hides("bf16");
    case VK_COMPONENT_TYPE_SINT8_KHR:
    case VK_COMPONENT_TYPE_UINT8_KHR:
      return restrictions.hides("int8");
    default:
      return false;
  }
}

}  // namespace

bool hides_shape(const Restrictions& restrictions, const MatrixShape& shape) {
  for (const VkComponentTypeKHR type : {shape.a, shape.b, shape.c, shape.result}) {
    if (hides_type(restrictions, type)) {
      return true;
    }
  }
  const bool accumulates_in_f16 =
      shape.c == VK_COMPONENT_TYPE_FLOAT16_KHR || shape.result == VK_COMPONENT_TYPE_FLOAT16_KHR;
  if (accumulates_in_f16 && restrictions.hides(kF16AccumulatorPart)) {
    return true;
  }
  if (shape.scope == VK_SCOPE_WORKGROUP_KHR) {
    return restrictions.hides("coopmat2");
  }
  const FeaturePart part{.kind = FeaturePart::Kind::kMatrixShape, .m = shape.m, .n = shape.n, .k = shape.k};
  return restrictions.hides(part.name());
}

}  // namespace vkvet::layer
