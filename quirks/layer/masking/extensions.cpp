#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/layer/masking/masking.hpp"

namespace vkvet::layer {
namespace {

struct ExtensionsOfFeature {
  std::string_view feature;
  std::string_view glob;  // So that extensions newer than our headers go with the feature that they extend.
};

// Those of int_dot and subgroup_size_control stay, because programs tell architectures apart by their properties.
constexpr ExtensionsOfFeature kExtensions[]{{"coopmat", "VK_*_cooperative_matrix*"},
                                            {"coopmat2", "VK_NV_cooperative_matrix2"},
                                            {"coopmat2", "VK_NV_cooperative_matrix_decode_vector"},
                                            {"fp16", "VK_AMD_gpu_shader_half_float*"},
                                            {"fp16", "VK_NV_shader_atomic_float16_vector"},
                                            {"fp16", "VK_VALVE_shader_mixed_float_dot_product"},
                                            {"bf16", "VK_KHR_shader_bfloat16"},
                                            {"storage16", "VK_KHR_16bit_storage"},
                                            {"subgroup_ballot", "VK_EXT_shader_subgroup_ballot"},
                                            {"buffer_address", "VK_*_buffer_device_address"},
                                            {"buffer_address", "VK_*_acceleration_structure"},
                                            {"buffer_address", "VK_*_ray_tracing_*"},
                                            {"buffer_address", "VK_KHR_ray_query"},
                                            {"buffer_address", "VK_HUAWEI_invocation_mask"},
                                            {"buffer_address", "VK_EXT_pipeline_library_group_handles"},
                                            {"buffer_address", "VK_*_micromap"},
                                            {"buffer_address", "VK_AMDX_dense_geometry_format"},
                                            {"buffer_address", "VK_AMDX_shader_enqueue"},
                                            {"buffer_address", "VK_*_descriptor_buffer"},
                                            {"buffer_address", "VK_EXT_descriptor_heap"},
                                            {"buffer_address", "VK_*_device_generated_commands*"},
                                            {"buffer_address", "VK_*_copy_memory_indirect"},
                                            {"buffer_address", "VK_*_memory_decompression"}};

}  // namespace

bool hides_extension(const Restrictions& restrictions, std::string_view extension) {
  // It stays for the one of its two features that is left.
  if (extension == VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME) {
    return restrictions.hides("fp16") && restrictions.hides("int8");
  }
  return std::ranges::any_of(kExtensions, [&](const ExtensionsOfFeature& entry) {
    return restrictions.hides(entry.feature) && matches_glob(entry.glob, extension);
  });
}

}  // namespace vkvet::layer
