#pragma once

// Policy as the GGML_VK_* variables of llama.cpp, whisper.cpp and stable-diffusion.cpp.

#include "base/json/json.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// A setting that takes one of ggml's code paths out of use.
struct GgmlSwitch {
  std::string_view setting;  // As NAME=VALUE.
  std::string_view feature;  // From kFeatures: without it the switch changes nothing. Empty if it always may.
};

// In the order to try them. Device features come first: a switch for one shader may only steer one shape around a
// faulty feature. A switch comes before any that includes it. A ggml ignores those that it does not know.
inline constexpr std::array<GgmlSwitch, 22> kGgmlSwitches{{
    {"GGML_VK_DISABLE_COOPMAT2_DECODE_VECTOR=1", "coopmat2"},
    {"GGML_VK_DISABLE_COOPMAT2=1", "coopmat2"},
    {"GGML_VK_DISABLE_COOPMAT=1", "coopmat"},
    {"GGML_VK_DISABLE_MMVQ=1", "int_dot"},
    {"GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1", "int_dot"},
    {"GGML_VK_DISABLE_BFLOAT16=1", "bf16"},
    {"GGML_VK_DISABLE_DOT2=1", ""},
    {"GGML_VK_DISABLE_OCP_FP4=1", ""},
    {"GGML_VK_DISABLE_MULTI_ADD=1", ""},
    {"GGML_VK_DISABLE_NARROW_MUL_MAT=1", ""},
    {"GGML_VK_DISABLE_STREAM_K=1", ""},
    {"GGML_VK_DISABLE_CONV3D_SPLIT_K=1", ""},
    {"GGML_VK_DISABLE_GDN_CHUNKED=1", ""},
    {"GGML_VK_DISABLE_FA_FLIP=1", ""},
    {"GGML_VK_FA_SPARSE_DISABLE=1", ""},
    {"GGML_VK_DISABLE_DESCRIPTOR_REUSE=1", ""},
    {"GGML_VK_DISABLE_GRAPH_OPTIMIZE=1", ""},
    {"GGML_VK_DISABLE_ASYNC=1", ""},
    {"GGML_VK_DISABLE_HOST_VISIBLE_VIDMEM=1", ""},
    {"GGML_VK_DISABLE_FUSION=1", ""},
    {"GGML_VK_MAX_NODES_PER_SUBMIT=1", ""},
    {"GGML_VK_DISABLE_F16=1", "fp16"},
}};

struct GgmlSetting {
  std::string value;
  std::vector<std::string> reasons;
};

struct GgmlEnv {
  std::map<std::string, GgmlSetting> settings;  // By variable. ggml takes a flag as on if it is set at all.
  std::vector<std::string> notes;               // What the settings cannot do, or do to other devices.
};

// The variables hold for a whole process, so these are what any of the devices needs. Software devices count only if
// there is no other, since ggml leaves them out by itself.
GgmlEnv ggml_env(std::span<const Policy> policies);

// `export` lines with their reasons as comments. Safe to `eval` whatever a driver, a rule or a run says.
std::string ggml_env_script(const GgmlEnv& env);

// {"settings": [{"name", "value", "reasons": []}], "notes": []}
Json ggml_env_json(const GgmlEnv& env);

}  // namespace vkvet
