#include <algorithm>

#include "quirks/layer/masking/masking.hpp"

namespace vkvet::layer {
namespace {

constexpr std::size_t kHeaderWords = 5;
// The first word of an OpCapability: its length of two words, and its opcode.
constexpr std::uint32_t kOpCapability = (2U << 16) | 17U;

struct Capability {
  std::uint32_t number;
  std::string_view feature;
};

constexpr Capability kCapabilities[]{
    {9, "fp16"},                  // Float16
    {39, "int8"},                 // Int8
    {63, "subgroup_arithmetic"},  // GroupNonUniformArithmetic
    {64, "subgroup_ballot"},      // GroupNonUniformBallot
    {65, "subgroup_shuffle"},     // GroupNonUniformShuffle
    {4423, "subgroup_ballot"},    // SubgroupBallotKHR
    {4433, "storage16"},          // StorageBuffer16BitAccess
    {4434, "storage16"},          // UniformAndStorageBuffer16BitAccess
    {5116, "bf16"},               // BFloat16TypeKHR
    {5347, "buffer_address"},     // PhysicalStorageBufferAddresses
    {5357, "coopmat"},            // CooperativeMatrixNV
    {5433, "coopmat2"},           // CooperativeMatrixTensorAddressingNV
    {5434, "coopmat2"},           // CooperativeMatrixBlockLoadsNV
    {6019, "int_dot"},            // DotProduct
    {6022, "coopmat"},            // CooperativeMatrixKHR
};

}  // namespace

std::set<std::string_view> declared_features(std::span<const std::uint32_t> spirv) {
  std::set<std::string_view> features;
  // A module starts with all of its capabilities.
  for (std::size_t word = kHeaderWords; word + 1 < spirv.size() && spirv[word] == kOpCapability; word += 2) {
    const auto* found = std::ranges::find(kCapabilities, spirv[word + 1], &Capability::number);
    if (found != std::end(kCapabilities)) {
      features.insert(found->feature);
    }
  }
  return features;
}

}  // namespace vkvet::layer
