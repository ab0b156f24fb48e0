#include "quirks/model/statistics.hpp"

#include <algorithm>

namespace vkvet {
namespace {

std::uint64_t combine(ShaderFigure::Total total, std::uint64_t left, std::uint64_t right) {
  if (total == ShaderFigure::Total::kSum) {
    return left + right;
  }
  return total == ShaderFigure::Total::kLargest ? std::max(left, right) : std::min(left, right);
}

}  // namespace

ShaderStatistics total_of(std::span<const ShaderStatistics> shaders) {
  ShaderStatistics all;
  if (!shaders.empty()) {
    all.shader = std::ranges::max_element(shaders, {}, &ShaderStatistics::spills)->shader;
  }
  for (const ShaderStatistics& shader : shaders) {
    all.compile_ms += shader.compile_ms;
    for (const ShaderFigure& figure : kShaderFigures) {
      ShaderStatistics::Figure& so_far = all.*figure.member;
      if (const ShaderStatistics::Figure value = shader.*figure.member) {
        so_far = so_far ? combine(figure.total, *so_far, *value) : *value;
      }
    }
  }
  return all;
}

}  // namespace vkvet
