#include "compute/cases/spirv/requirements.hpp"

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "base/text/text.hpp"
#include "compute/cases/spirv/enablers.hpp"

namespace vkvet {
namespace {

using reference::Id;
using reference::Instruction;
using reference::Op;

// No capability declares these, and they change nothing for a shader that does without.
constexpr std::array kEnabledWherePresent{"scalarBlockLayout", "uniformBufferStandardLayout",
                                          "vulkanMemoryModelAvailabilityVisibilityChains"};

bool offers(const Subject& device, const Enabler& way) {
  if (way.api_version != 0) {
    return device.device.api_version >= way.api_version;
  }
  if (!way.property.empty()) {
    return (device.capabilities.limit(way.property).value_or(0) & way.flag) != 0;
  }
  return device.capabilities.has(way.feature.empty() ? way.extension : way.feature);
}

std::string describe(const Enabler& way) {
  if (way.api_version != 0) {
    return formatted("Vulkan 1.{}", VK_API_VERSION_MINOR(way.api_version));
  }
  return concat(way.extension, way.feature, way.property);
}

// The end of the name of the feature that an instruction needs, if it is an atomic on that type.
std::string atomic_feature(Op opcode, const NumberType& type) {
  const std::string name = reference::opcode_name(opcode);
  if (!name.starts_with("OpAtomic")) {
    return "";
  }
  if (!type.is_float()) {
    return reference::is_64_bit(type.scalar) ? "Int64Atomics" : "";
  }
  const std::string width = formatted("Float{}", reference::bits_in(type.scalar));
  if (opcode == Op::OpAtomicFAddEXT) {
    return width + "AtomicAdd";
  }
  return width + (opcode == Op::OpAtomicFMinEXT || opcode == Op::OpAtomicFMaxEXT ? "AtomicMinMax" : "Atomics");
}

}  // namespace

void Requirements::lack(const std::string& what) { lacking_ = lacking_.empty() ? what : lacking_; }

void Requirements::need_feature(const std::string& feature_or_extension, std::string_view purpose) {
  if (device_->capabilities.has(feature_or_extension)) {
    enabled_.insert(feature_or_extension);
  } else {
    lack(formatted("the driver does not advertise {}, which {} needs", feature_or_extension, purpose));
  }
}

void Requirements::need_limit(const std::string& name, std::uint64_t amount, std::string_view unit) {
  if (const auto limit = device_->capabilities.limit(name); limit && amount > *limit) {
    lack(formatted("needs {} {}, and {} is {}", amount, unit, name, *limit));
  }
}

void Requirements::need_module(const Declarations& declared, std::span<const std::uint32_t> spirv) {
  for (const Instruction& declaration : declared.module().declarations()) {
    const bool is_shared =
        declaration.opcode == Op::OpVariable && spv::StorageClass{declaration[0]} == spv::StorageClass::Workgroup;
    if (declaration.opcode == Op::OpCapability || declaration.opcode == Op::OpExtension) {
      need_declared(declaration);
    } else if (is_shared && declaration.operands.size() > 1) {
      need_feature("shaderZeroInitializeWorkgroupMemory", "the shader's shared memory");
    }
  }
  for (const Instruction* mode : declared.execution_modes()) {
    need_float_mode(*mode);
  }
  need_atomics(declared);
  for (const char* feature : kEnabledWherePresent) {
    if (device_->capabilities.has(feature)) {
      enabled_.insert(feature);
    }
  }
  need_valid(spirv);
}

void Requirements::need_declared(const Instruction& declaration) {
  const bool is_capability = declaration.opcode == Op::OpCapability;
  const std::string name = is_capability ? formatted("capability {}", declaration[0]) : declaration.text(0);
  std::vector<Enabler> ways;
  std::ranges::copy_if(all_enablers(), std::back_inserter(ways), [&](const Enabler& way) {
    return is_capability ? way.capability == declaration[0] : way.name == name;
  });
  if (ways.empty()) {
    lack(formatted("the shader declares {:.80}, and vkvet knows of no Vulkan device that takes it", name));
    return;
  }
  const Enabler first = ways.front();
  std::erase_if(ways, [&](const Enabler& way) { return !offers(*device_, way); });
  if (ways.empty()) {
    lack(formatted("the driver does not advertise {}, which the shader's {} needs", describe(first), first.name));
  }
  const bool needs_extension = std::ranges::none_of(ways, &std::string_view::empty, &Enabler::extension);
  for (const Enabler& way : ways) {
    if (!way.feature.empty() || needs_extension) {
      enabled_.insert(describe(way));
    }
  }
}

// The capability of a float mode does not say for which width.
void Requirements::need_float_mode(const Instruction& mode) {
  using enum spv::ExecutionMode;
  static const std::map<spv::ExecutionMode, std::string_view> kNames{
      {DenormPreserve, "DenormPreserve"},
      {DenormFlushToZero, "DenormFlushToZero"},
      {SignedZeroInfNanPreserve, "SignedZeroInfNanPreserve"},
      {RoundingModeRTE, "RoundingModeRTE"},
      {RoundingModeRTZ, "RoundingModeRTZ"}};
  if (const auto name = kNames.find(spv::ExecutionMode{mode[1]}); name != kNames.end()) {
    const std::string property = formatted("shader{}Float{}", name->second, mode[2]);
    if (device_->capabilities.limit(property).value_or(0) == 0) {
      lack(formatted("the driver does not advertise {}, which the shader needs", property));
    }
  }
}

// Nor does that of an atomic say in which memory.
void Requirements::need_atomics(const Declarations& declared) {
  std::unordered_map<Id, Id> type_of;
  for (const Instruction* instruction : declared.code()) {
    type_of[instruction->result] = instruction->type;
    const Id first = instruction->uses.empty() ? 0 : instruction->uses.front();
    const Instruction& pointer =
        declared[first != 0 && type_of.contains(first) ? type_of[first] : declared[first].type];
    const NumberType* type = pointer.opcode == Op::OpTypePointer ? declared.number_type(pointer[1]) : nullptr;
    if (const std::string feature = type != nullptr ? atomic_feature(instruction->opcode, *type) : "";
        !feature.empty()) {
      const bool is_shared = spv::StorageClass{pointer[0]} == spv::StorageClass::Workgroup;
      need_feature(concat("shader", is_shared ? "Shared" : "Buffer", feature), "an atomic of the shader");
    }
  }
}

// The module is known to be valid for some device.
void Requirements::need_valid(std::span<const std::uint32_t> spirv) {
  const Capabilities& capabilities = device_->capabilities;
  spvtools::ValidatorOptions options;
  options.SetUniformBufferStandardLayout(capabilities.has("uniformBufferStandardLayout"));
  options.SetScalarBlockLayout(capabilities.has("scalarBlockLayout"));
  options.SetWorkgroupScalarBlockLayout(capabilities.has("workgroupMemoryExplicitLayoutScalarBlockLayout"));
  options.SetAllowLocalSizeId(capabilities.has("maintenance4"));
  spvtools::SpirvTools tools(device_->device.api_version >= VK_API_VERSION_1_3 ? SPV_ENV_VULKAN_1_3
                                                                               : SPV_ENV_VULKAN_1_2);
  // The lines after the first quote the shader.
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
    if (level <= SPV_MSG_ERROR) {
      lack(formatted("the SPIR-V is not valid for this device: {:.200}", printable(text_before(text, '\n'))));
    }
  });
  if (lacking_.empty()) {
    tools.Validate(spirv.data(), spirv.size(), options);
  }
}

}  // namespace vkvet
