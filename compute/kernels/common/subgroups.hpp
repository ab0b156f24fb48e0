#pragma once

// What a device offers to variants that depend on whole subgroups.

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

struct SubgroupChoice {
  std::uint32_t size = 0;
  bool required = false;  // False where the device lets us require no size.
  std::string suffix;     // For the variant's name: empty for the device's usual size, otherwise like "_sg32".

  // The part of the feature "subgroup_size_control" that requiring this size uses.
  std::string part() const;

  // Asks for full subgroups of this size.
  void apply_to(Program& program) const;
  // Adds the suffix, and the feature with its part, or the reason why the device cannot promise full subgroups.
  void apply_to(Variant& variant, const Capabilities& capabilities) const;
};

// Each size that a compute shader may require, the usual one first. Never empty.
std::vector<SubgroupChoice> subgroup_choices(const Capabilities& capabilities);

// The usual size if it is from 4 to 16, as on a CPU. There a workgroup of one subgroup may be the fastest.
std::optional<std::uint32_t> narrow_subgroup(const Capabilities& capabilities);

// The advertised KHR shapes with these operands and sums, the largest first.
std::vector<CoopmatShape> subgroup_shapes(const Capabilities& capabilities, std::string_view operands,
                                          std::string_view sums);

// Like "16x8x16", and the name of that part of the feature.
std::string shape_sizes(const CoopmatShape& shape);
std::string shape_part(const CoopmatShape& shape);

// Add the parts of the feature "coopmat" that a variant uses: its type of sums, and for a KHR shape that too.
void declare_sums(Variant& variant, std::string_view sums);
void declare_shape(Variant& variant, const CoopmatShape& shape);

// For estimates. Only some drivers tell how many there are; timing corrects a wrong guess.
std::uint64_t processors_of(const Capabilities& capabilities);
std::optional<std::uint64_t> advertised_processors(const Capabilities& capabilities);

// Whether VK_NV_cooperative_matrix2 multiplies matrices of this size in a workgroup of `wanted.invocations`.
bool has_workgroup_shape(const Capabilities& capabilities, const CoopmatShape& wanted);

}  // namespace vkvet
