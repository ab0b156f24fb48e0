#include "compute/cases/device_needs.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/cases/spirv/requirements.hpp"
#include "quirks/layer/masking/masking.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

using reference::Instruction;
using reference::Op;

// Empty where the shader computes a dimension, and for the flexible shapes of a workgroup's matrices.
std::optional<FeaturePart> shape_of(const Declarations& declared, const Instruction& result, const Instruction& a) {
  constexpr std::size_t kScope = 1;
  constexpr std::size_t kRows = 2;
  constexpr std::size_t kColumns = 3;
  if (a.opcode != Op::OpTypeCooperativeMatrixKHR ||
      declared.constant(a[kScope]) != static_cast<std::uint64_t>(spv::Scope::Subgroup)) {
    return std::nullopt;
  }
  const auto size = [&](reference::Id id) { return static_cast<std::uint32_t>(declared.constant(id).value_or(0)); };
  const FeaturePart shape{.kind = FeaturePart::Kind::kMatrixShape,
                          .m = size(result[kRows]),
                          .n = size(result[kColumns]),
                          .k = size(a[kColumns])};
  return std::min({shape.m, shape.n, shape.k}) != 0 ? std::optional(shape) : std::nullopt;
}

void add_matrix_shapes(const Declarations& declared, std::set<std::string>& features) {
  std::unordered_map<reference::Id, reference::Id> type_of;
  for (const Instruction* instruction : declared.code()) {
    type_of[instruction->result] = instruction->type;
    if (instruction->opcode != Op::OpCooperativeMatrixMulAddKHR) {
      continue;
    }
    if (const auto shape = shape_of(declared, declared[instruction->type], declared[type_of[(*instruction)[0]]])) {
      features.insert(shape->name());
    }
  }
}

void need_named_features(Requirements& needs, const CaseVariant& variant, const Capabilities& capabilities) {
  for (const std::string& name : variant.features) {
    const Feature* ours = find_feature_or_wider(name);
    if (ours == nullptr) {
      needs.need_feature(name, "the case");
    } else if (is_advertised(*ours, capabilities) == false) {
      needs.lack(formatted("the driver does not advertise {}", name));
    }
  }
}

void need_robustness(Requirements& needs, reference::Robustness robustness) {
  if (robustness >= reference::Robustness::kBufferAccess) {
    needs.need_feature("robustBufferAccess", "the case");
  }
  if (robustness >= reference::Robustness::kBufferAccess2) {
    needs.need_feature("robustBufferAccess2", "the case");
  }
}

void need_workgroup(Requirements& needs, const reference::Extent& size, std::uint32_t subgroup_size) {
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    needs.need_limit(formatted("maxComputeWorkGroupSize[{}]", axis), size.at(axis), "invocations on an axis");
  }
  const std::uint64_t invocations = std::uint64_t{size[0]} * size[1] * size[2];
  needs.need_limit("maxComputeWorkGroupInvocations", invocations, "invocations a workgroup");
  if (subgroup_size != 0) {
    needs.need_limit("maxComputeWorkgroupSubgroups", (invocations + subgroup_size - 1) / subgroup_size,
                     "subgroups a workgroup");
  }
}

void need_subgroup_size(Requirements& needs, const reference::Dispatch& dispatch, const Capabilities& capabilities) {
  const std::uint32_t size = dispatch.required_subgroup_size;
  if (size != 0 || dispatch.allows_varying_subgroup_size) {
    needs.need_feature("subgroupSizeControl", "the case's subgroup size");
  }
  const std::uint64_t stages = capabilities.limit("requiredSubgroupSizeStages").value_or(0);
  if (size != 0 && ((stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 || size < capabilities.limit("minSubgroupSize") ||
                    size > capabilities.limit("maxSubgroupSize"))) {
    needs.lack(formatted("requires subgroups of {}, which the device does not offer", size));
  }
}

void need_full_subgroups(Requirements& needs, const reference::Dispatch& dispatch, const Reflection& reflection,
                         const Capabilities& capabilities) {
  needs.need_feature("computeFullSubgroups", "the pipeline");
  const char* usual = dispatch.allows_varying_subgroup_size ? "maxSubgroupSize" : "subgroupSize";
  const std::uint64_t size =
      dispatch.required_subgroup_size != 0 ? dispatch.required_subgroup_size : capabilities.limit(usual).value_or(1);
  if (reflection.workgroup_size && size != 0 && reflection.workgroup_size->front() % size != 0) {
    needs.lack(formatted("needs full subgroups of {}, and its workgroups are {} wide", size,
                         reflection.workgroup_size->front()));
  }
}

void need_layout(Requirements& needs, const Reflection& reflection) {
  if (reflection.uses_other_descriptors) {
    needs.lack("the shader uses a descriptor, such as an image, that a case cannot bind");
  }
  needs.need_limit("maxPushConstantsSize", reflection.push_bytes, "bytes of push constants");
  std::uint64_t uniform = 0;
  std::uint64_t storage = 0;
  for (const ReflectedBinding& binding : reflection.bindings) {
    needs.need_limit("maxBoundDescriptorSets", std::uint64_t{binding.set} + 1, "descriptor sets");
    (binding.is_uniform ? uniform : storage) += std::clamp<std::uint64_t>(binding.descriptors, 1, UINT32_MAX);
  }
  if (uniform + storage > kMostCaseBindings) {
    needs.lack(
        formatted("the shader has {} descriptors, and a case can bind {}", uniform + storage, kMostCaseBindings));
  }
  needs.need_limit("maxPerStageDescriptorUniformBuffers", uniform, "uniform buffers");
  needs.need_limit("maxPerStageDescriptorStorageBuffers", storage, "storage buffers");
}

void need_ranges(Requirements& needs, const reference::Dispatch& dispatch, const Reflection& reflection,
                 const Capabilities& capabilities) {
  for (const ReflectedBinding& used : reflection.bindings) {
    const std::string_view kind = used.is_uniform ? "Uniform" : "Storage";
    const std::uint64_t alignment = capabilities.limit(concat("min", kind, "BufferOffsetAlignment")).value_or(1);
    for (const reference::Binding& binding : bound_to(dispatch, used)) {
      needs.need_limit(concat("max", kind, "BufferRange"), binding.bytes, "bytes in one binding");
      if (alignment != 0 && binding.offset % alignment != 0) {
        needs.lack(
            formatted("binds a buffer at byte {}, and the device needs a multiple of {}", binding.offset, alignment));
      }
    }
  }
}

}  // namespace

std::vector<std::string> features_of(const CaseDispatch& dispatch) {
  const CaseVariant& variant = dispatch.variant();
  std::set<std::string> features;
  for (const std::string_view declared : layer::declared_features(variant.spirv)) {
    features.emplace(declared);
  }
  std::ranges::copy_if(variant.features, std::inserter(features, features.end()), find_feature_or_wider);
  if (features.contains("coopmat")) {
    add_matrix_shapes(Declarations(variant.shader->module(), dispatch.dispatch()), features);
  }
  if (const std::uint32_t size = dispatch.dispatch().required_subgroup_size; size != 0) {
    const FeaturePart part{.kind = FeaturePart::Kind::kSubgroupSize, .subgroup_size = size};
    features.insert({part.name(), std::string(part.wider().name)});
  }
  return {features.begin(), features.end()};
}

DeviceNeeds needs_of(const CaseDispatch& dispatch, const Reflection& reflection, const Subject& device,
                     bool only_compiles) {
  const CaseVariant& variant = dispatch.variant();
  const reference::Module& module = variant.shader->module();
  const reference::Dispatch& pipeline = dispatch.dispatch();
  // Vulkan demands them of a shader with cooperative matrices, and from SPIR-V 1.6 on implies them.
  const bool implies_full_subgroups = layer::declared_features(variant.spirv).contains("coopmat");
  Requirements needs(device);
  need_named_features(needs, variant, device.capabilities);
  needs.need_module(Declarations(module, pipeline), variant.spirv);
  need_robustness(needs, pipeline.robustness);
  need_subgroup_size(needs, pipeline, device.capabilities);
  if (pipeline.requires_full_subgroups || implies_full_subgroups) {
    need_full_subgroups(needs, pipeline, reflection, device.capabilities);
  }
  if (reflection.workgroup_size) {
    need_workgroup(needs, *reflection.workgroup_size, pipeline.required_subgroup_size);
  }
  need_layout(needs, reflection);
  if (!only_compiles) {
    need_ranges(needs, pipeline, reflection, device.capabilities);
  }
  return {.unsupported = needs.lacking(),
          .enable = needs.enabled(),
          .full_subgroups = pipeline.requires_full_subgroups || (implies_full_subgroups && !module.is_at_least_1_6())};
}

Capabilities without_limits(const Capabilities& capabilities) {
  return {.limits = {{"subgroupSize", capabilities.limit("subgroupSize").value_or(0)}}};
}

}  // namespace vkvet
