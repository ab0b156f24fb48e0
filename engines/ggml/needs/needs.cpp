// What ggml's Vulkan backend uses without asking the device for it, as of version 0.27.

#include "base/core/strings.hpp"
#include "quirks/layer/known_engines.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

// The GPUs that ggml has shaders of their own for, told apart as ggml does it.
enum class Architecture { kOther, kXe2, kRdna };

Architecture architecture_of(const Capabilities& device) {
  const auto has_subgroup_sizes = [&](std::uint64_t least, std::uint64_t most) {
    return device.limit("minSubgroupSize") == least && device.limit("maxSubgroupSize") == most;
  };
  if (has_subgroup_sizes(16, 32)) {
    return Architecture::kXe2;
  }
  return has_subgroup_sizes(32, 64) ? Architecture::kRdna : Architecture::kOther;
}

bool is_matrix_shape(std::string_view name) {
  const std::optional<FeaturePart> part = parse_feature_part(name);
  return part && part->kind == FeaturePart::Kind::kMatrixShape;
}

// Its matrix shaders compute in f16, and those for attention use an f16 accumulator and subgroup sums whatever the
// device lists. Those for one architecture have their shapes built in.
bool matrices_need(std::string_view feature, Architecture architecture) {
  return feature == "fp16" || feature == kF16AccumulatorPart || feature == "subgroup_arithmetic" ||
         (architecture != Architecture::kOther && is_matrix_shape(feature));
}

// On Xe2 and RDNA its fused attention is built for a subgroup size that it may be unable to require, and on Xe2 it
// uses matrices even where they are hidden.
bool attention_needs(std::string_view feature, Architecture architecture) {
  return (architecture != Architecture::kOther && feature == "subgroup_size_control") ||
         (architecture == Architecture::kXe2 && feature == "coopmat");
}

std::vector<Consequence> consequences(const Restrictions& restrictions, const Capabilities& device) {
  const Architecture architecture = architecture_of(device);
  std::vector<Consequence> all;
  for (const auto& [feature, hidden] : restrictions.hidden) {
    if (matrices_need(feature, architecture)) {
      all.push_back({"coopmat", concat("ggml's matrix shaders use ", feature, " even when it is hidden")});
    }
    if (attention_needs(feature, architecture)) {
      const std::string reason =
          concat("ggml's fused attention needs ", feature, " on this GPU, and is off only without this");
      all.push_back({"subgroup_shuffle", reason});
      all.push_back({"coopmat2", reason});
    }
  }
  return all;
}

}  // namespace

KnownEngine ggml_needs() {
  return {.name = "ggml",
          .vulkan_name = "ggml-vulkan",
          .programs = "llama.cpp and other ggml programs",
          .needs = "storage16",
          .always_uses = "int8",
          .variable_prefix = "GGML_",
          .naming_variable = "GGML_VK_DEBUG_MARKERS",
          .consequences = consequences};
}

}  // namespace vkvet::layer
