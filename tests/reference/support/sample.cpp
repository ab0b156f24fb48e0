#include "tests/reference/support/sample.hpp"

#include <shaderc/shaderc.hpp>

#include "base/text/text.hpp"
#include "compute/kernels/common/values.hpp"

namespace vkvet::reference {
namespace {

constexpr const char* kPrelude = R"(#version 460
#extension GL_EXT_buffer_reference2 : enable
#extension GL_EXT_buffer_reference_uvec2 : enable
#extension GL_EXT_control_flow_attributes : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_subgroup_extended_types_float16 : enable
#extension GL_EXT_shader_subgroup_extended_types_int64 : enable
#extension GL_EXT_spirv_intrinsics : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_vote : enable
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) readonly buffer Reals { float reals[]; };
layout(binding = 2) buffer OutWords { uint out_words[]; };
layout(binding = 3) buffer OutReals { float out_reals[]; };
#define lane gl_LocalInvocationIndex
#define at gl_GlobalInvocationID.x
#line 1
)";

}  // namespace

std::vector<std::uint32_t> compile_glsl(const std::string& source, bool optimises) {
  static const shaderc::Compiler kCompiler;
  shaderc::CompileOptions options;
  const bool needs_spirv_1_6 = source.find("GL_NV_cooperative_matrix2") != std::string::npos;
  options.SetTargetEnvironment(shaderc_target_env_vulkan,
                               needs_spirv_1_6 ? shaderc_env_version_vulkan_1_3 : shaderc_env_version_vulkan_1_2);
  if (optimises) {
    options.SetOptimizationLevel(shaderc_optimization_level_performance);
  } else {
    options.SetGenerateDebugInfo();
  }
  const auto result = kCompiler.CompileGlslToSpv(source, shaderc_compute_shader, "sample.comp", options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    throw std::runtime_error(result.GetErrorMessage());
  }
  return {result.cbegin(), result.cend()};
}

Sample::Sample(const std::string& glsl, const Shape& shape)
    : buffers(4, Bytes(kElements * sizeof(std::uint32_t))),
      dispatch{.specialisation = {{0, shape.lanes}}, .grid = {shape.workgroups, 1, 1}},
      spirv_(compile_glsl(kPrelude + glsl, shape.optimises)),
      shader_(spirv_) {
  for (std::uint32_t i = 0; i < kElements; ++i) {
    set_element(buffers[0], i, mix(stream_key(shape.seed, 0) + i));
    set_element(buffers[1], i, real_value<float>(mix(stream_key(shape.seed, 1) + i)));
  }
  for (std::uint32_t index = 0; index < buffers.size(); ++index) {
    dispatch.buffers.push_back({.bytes = buffers[index]});
    dispatch.bindings.push_back({.binding = index, .buffer = index, .bytes = buffers[index].size()});
  }
}

Execution Sample::execute(const Target& target) const {
  return reference::execute(shader_, dispatch, target, all_workgroups());
}

std::vector<Bytes> Sample::after(const Execution& execution) const {
  std::vector<Bytes> changed = buffers;
  for (const WorkgroupResult& workgroup : execution.workgroups) {
    for (const WrittenBytes& run : workgroup.writes) {
      std::ranges::copy(run.bytes, &changed[run.buffer][run.offset]);
    }
  }
  return changed;
}

Judgement Sample::judge(const Capabilities& capabilities, const std::vector<Bytes>& buffers_after) const {
  const std::vector<std::span<const std::byte>> views(buffers_after.begin(), buffers_after.end());
  return reference::judge(shader_, dispatch, capabilities, all_workgroups(), views);
}

Target with_subgroups_of(std::uint32_t size) { return {.capabilities = {.limits = {{"subgroupSize", size}}}}; }

}  // namespace vkvet::reference
