#include <algorithm>

#include "quirks/layer/masking/masking.hpp"
#include "quirks/layer/spirv.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

constexpr std::uint32_t kOpCapability = 17;
constexpr std::uint32_t kOpTypeFloat = 22;
constexpr std::uint32_t kOpTypeCooperativeMatrix = 4456;
constexpr std::uint32_t kOpCooperativeMatrixMulAdd = 4459;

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

class Scanner {
 public:
  void read(std::uint32_t opcode, std::span<const std::uint32_t> operands) {
    if (operands.empty()) {
      return;
    }
    if (opcode == kOpCapability) {
      add_capability(operands[0]);
    } else if (is_f16_type(opcode, operands)) {
      f16_types_.insert(operands[0]);
    } else if (opcode == kOpCooperativeMatrixMulAdd && f16_types_.contains(operands[0])) {
      features_.insert(kF16AccumulatorPart);
    }
  }

  const std::set<std::string_view>& features() const { return features_; }

 private:
  void add_capability(std::uint32_t number) {
    const auto* found = std::ranges::find(kCapabilities, number, &Capability::number);
    if (found != std::end(kCapabilities)) {
      features_.insert(found->feature);
    }
  }

  // f16 itself, or a matrix of it. A bf16 type has a third operand.
  bool is_f16_type(std::uint32_t opcode, std::span<const std::uint32_t> operands) const {
    constexpr std::uint32_t kBits = 16;
    if (opcode == kOpTypeFloat) {
      return operands.size() == 2 && operands[1] == kBits;
    }
    return opcode == kOpTypeCooperativeMatrix && operands.size() > 1 && f16_types_.contains(operands[1]);
  }

  std::set<std::string_view> features_;
  std::set<std::uint32_t> f16_types_;  // Their ids.
};

}  // namespace

std::set<std::string_view> declared_features(std::span<const std::uint32_t> spirv) {
  Scanner scanner;
  for_each_instruction(spirv, [&](std::uint32_t opcode, auto operands) { scanner.read(opcode, operands); });
  return scanner.features();
}

}  // namespace vkvet::layer
