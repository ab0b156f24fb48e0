#include "compute/kernels/common/subgroups.hpp"

#include "base/text/text.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kComputeStage = 0x20;
constexpr std::uint64_t kLargestSubgroup = 128;

bool has_types(const CoopmatShape& shape, std::string_view operands, std::string_view sums) {
  return shape.a == operands && shape.b == operands && shape.c == sums && shape.result == sums && !shape.saturating &&
         shape.m != 0 && shape.n != 0 && shape.k != 0;
}

}  // namespace

std::string SubgroupChoice::part() const {
  return FeaturePart{.kind = FeaturePart::Kind::kSubgroupSize, .subgroup_size = size}.name();
}

void SubgroupChoice::apply_to(Program& program) const {
  program.full_subgroups = true;
  program.subgroup_size = required ? size : 0;
}

void SubgroupChoice::apply_to(Variant& variant, const Capabilities& capabilities) const {
  variant.name += suffix;
  if (required) {
    variant.features.emplace_back("subgroup_size_control");
    variant.features.push_back(part());
  }
  if (!capabilities.features.empty() && !capabilities.has("computeFullSubgroups")) {
    variant.unsupported = "the driver does not advertise computeFullSubgroups";
  }
}

std::vector<SubgroupChoice> subgroup_choices(const Capabilities& capabilities) {
  const auto limit = [&](const char* name, std::uint64_t fallback) {
    return static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(capabilities.limit(name).value_or(fallback), 1, kLargestSubgroup));
  };
  const std::uint32_t usual = limit("subgroupSize", 32);
  const bool may_require = capabilities.has("subgroupSizeControl") &&
                           (capabilities.limit("requiredSubgroupSizeStages").value_or(0) & kComputeStage) != 0;
  std::vector<SubgroupChoice> choices{{usual, may_require}};
  for (auto size = limit("minSubgroupSize", usual); may_require && size <= limit("maxSubgroupSize", usual); size *= 2) {
    if (size != usual) {
      choices.push_back({size, true, formatted("_sg{}", size)});
    }
  }
  return choices;
}

std::optional<std::uint32_t> narrow_subgroup(const Capabilities& capabilities) {
  const std::uint64_t size = capabilities.limit("subgroupSize").value_or(0);
  return size == 4 || size == 8 || size == 16 ? std::optional(static_cast<std::uint32_t>(size)) : std::nullopt;
}

std::vector<CoopmatShape> subgroup_shapes(const Capabilities& capabilities, std::string_view operands,
                                          std::string_view sums) {
  std::vector<CoopmatShape> shapes;
  if ((capabilities.limit("cooperativeMatrixSupportedStages").value_or(kComputeStage) & kComputeStage) != 0) {
    std::ranges::copy_if(capabilities.coopmat_shapes, std::back_inserter(shapes), [&](const CoopmatShape& shape) {
      return shape.scope == "subgroup" && has_types(shape, operands, sums);
    });
  }
  std::ranges::sort(shapes, std::greater());
  shapes.erase(std::ranges::unique(shapes).begin(), shapes.end());
  return shapes;
}

std::string shape_sizes(const CoopmatShape& shape) { return formatted("{}x{}x{}", shape.m, shape.n, shape.k); }

std::string shape_part(const CoopmatShape& shape) {
  return FeaturePart{.kind = FeaturePart::Kind::kMatrixShape, .m = shape.m, .n = shape.n, .k = shape.k}.name();
}

void declare_sums(Variant& variant, std::string_view sums) {
  if (sums == "f16") {
    variant.features.emplace_back(kF16AccumulatorPart);
  }
}

void declare_shape(Variant& variant, const CoopmatShape& shape) {
  variant.features.push_back(shape_part(shape));
  declare_sums(variant, shape.c);
}

std::optional<std::uint64_t> advertised_processors(const Capabilities& capabilities) {
  // NVIDIA's, AMD's and Arm's.
  for (const char* name : {"shaderSMCount", "activeComputeUnitCount", "shaderCoreCount"}) {
    if (const auto count = capabilities.limit(name); count > 0U) {
      return count;
    }
  }
  return std::nullopt;
}

std::uint64_t processors_of(const Capabilities& capabilities) {
  constexpr std::uint64_t kOfAMiddlingGpu = 32;
  return advertised_processors(capabilities).value_or(kOfAMiddlingGpu);
}

bool has_workgroup_shape(const Capabilities& capabilities, const CoopmatShape& wanted) {
  const auto within = [&](const char* name, std::uint64_t value) {
    return value <= capabilities.limit(name).value_or(0);
  };
  return capabilities.has("cooperativeMatrixFlexibleDimensions") &&
         capabilities.has("cooperativeMatrixTensorAddressing") &&
         within("cooperativeMatrixFlexibleDimensionsMaxDimension", std::max({wanted.m, wanted.n, wanted.k})) &&
         within("cooperativeMatrixWorkgroupScopeMaxWorkgroupSize", wanted.invocations) &&
         std::ranges::any_of(capabilities.coopmat_shapes, [&](const CoopmatShape& shape) {
           return shape.invocations == wanted.invocations && has_types(shape, wanted.a, wanted.c) &&
                  wanted.m % shape.m == 0 && wanted.n % shape.n == 0 && wanted.k % shape.k == 0;
         });
}

}  // namespace vkvet
