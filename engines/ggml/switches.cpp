#include "engines/ggml/switches.hpp"

namespace vkvet {
namespace {

using enum SwitchUse;

// Device features come first: a switch for one shader may only steer one shape around a faulty feature.
constexpr Switch kSwitches[]{
    {.variable = "GGML_VK_DISABLE_COOPMAT2_DECODE_VECTOR", .feature = "coopmat2"},
    {.variable = "GGML_VK_DISABLE_COOPMAT2", .feature = "coopmat2", .use = kCureAndSpeed, .changes_precision = true},
    {.variable = "GGML_VK_DISABLE_COOPMAT", .feature = "coopmat", .use = kCureAndSpeed, .changes_precision = true},
    {.variable = "GGML_VK_DISABLE_MMVQ", .feature = "int_dot", .use = kCureAndSpeed, .changes_precision = true},
    {.variable = "GGML_VK_FORCE_MMVQ",
     .feature = "int_dot",
     .use = kSpeed,
     .changes_precision = true,
     .opposite = "GGML_VK_DISABLE_MMVQ"},
    {.variable = "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT",
     .feature = "int_dot",
     .use = kCureAndSpeed,
     .changes_precision = true},
    {.variable = "GGML_VK_DISABLE_BFLOAT16", .feature = "bf16", .changes_precision = true},
    {.variable = "GGML_VK_DISABLE_DOT2", .changes_precision = true},
    {.variable = "GGML_VK_DISABLE_OCP_FP4"},

    // Single shaders.
    {.variable = "GGML_VK_DISABLE_MULTI_ADD"},
    {.variable = "GGML_VK_DISABLE_NARROW_MUL_MAT"},
    {.variable = "GGML_VK_DISABLE_STREAM_K"},
    {.variable = "GGML_VK_DISABLE_CONV3D_SPLIT_K"},
    {.variable = "GGML_VK_DISABLE_GDN_CHUNKED"},
    {.variable = "GGML_VK_DISABLE_FA_FLIP"},
    {.variable = "GGML_VK_FA_SPARSE_DISABLE"},
    {.variable = "GGML_VK_DISABLE_SHADER_CLOCK"},
    {.variable = "GGML_VK_DISABLE_ALLREDUCE"},

    // Queues, memory and the graph.
    {.variable = "GGML_VK_ALLOW_GRAPHICS_QUEUE", .use = kSpeed},
    {.variable = "GGML_VK_DISABLE_DESCRIPTOR_REUSE"},
    {.variable = "GGML_VK_DISABLE_GRAPH_OPTIMIZE", .use = kCureAndSpeed},
    {.variable = "GGML_VK_DISABLE_ASYNC", .use = kCureAndSpeed},
    {.variable = "GGML_VK_DISABLE_HOST_VISIBLE_VIDMEM", .use = kCureAndSpeed},
    {.variable = "GGML_VK_SUBALLOCATION_BLOCK_SIZE", .value = "268435456"},
    {.variable = "GGML_VK_DISABLE_FUSION", .use = kCureAndSpeed},
    {.variable = "GGML_VK_MAX_NODES_PER_SUBMIT"},
    {.variable = "GGML_VK_DISABLE_F16", .feature = "fp16", .use = kCureAndSpeed, .changes_precision = true},

    // As cures these cost the most speed.
    {.variable = "GGML_VK_SERIALIZE_SUBMISSIONS"},
    {.variable = "GGML_VK_ALLOW_SYSMEM_FALLBACK"},
    {.variable = "GGML_VK_PREFER_HOST_MEMORY", .use = kCureAndSpeed},

    // Paths that ggml otherwise chooses by the device.
    {.variable = "GGML_VK_ASYNC_USE_TRANSFER_QUEUE", .use = kSpeed},
    {.variable = "GGML_VK_FORCE_STREAM_K", .use = kSpeed, .opposite = "GGML_VK_DISABLE_STREAM_K"},
    {.variable = "GGML_VK_FORCE_FA_FLIP", .use = kSpeed, .opposite = "GGML_VK_DISABLE_FA_FLIP"},
    {.variable = "GGML_VK_FORCE_XE_FA", .feature = "coopmat", .use = kSpeed},
};

}  // namespace

std::span<const Switch> ggml_switches() { return kSwitches; }

bool is_ggml_setting(std::string_view variable) {
  return variable.starts_with("GGML_VK_") && variable != kGgmlVisibleDevices;
}

}  // namespace vkvet
