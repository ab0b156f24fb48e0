#include "probe/capture/reflection.hpp"

#include <climits>
#include <glslang/SPIRV/spirv.hpp11>
#include <optional>
#include <unordered_map>

#include "quirks/layer/spirv.hpp"

namespace vkvet::capture {
namespace {

using Operands = std::span<const std::uint32_t>;

// What is known of one id: a type, a constant or a variable.
struct Declaration {
  std::optional<std::uint32_t> binding;
  std::uint32_t set = 0;
  std::optional<std::uint32_t> constant_id;
  std::uint32_t bytes = sizeof(std::uint32_t);  // Of a scalar type. A boolean constant is given as a word.
  std::uint32_t inner_type = 0;                 // Of a variable, a pointer or an array.
  std::size_t members = 0;
  std::size_t read_only_members = 0;
  bool is_read_only = false;
  bool is_uniform = false;
  bool is_buffer_block = false;  // The old way to declare a storage buffer, as a uniform one.
};

class Reflector {
 public:
  void read(std::uint32_t opcode, Operands operands) {
    const auto op = static_cast<spv::Op>(opcode);
    in_functions_ = in_functions_ || op == spv::Op::OpFunction;
    if (in_functions_) {
      note_uses(operands);
    } else if (!operands.empty()) {
      declare(op, operands);
    }
  }

  const ShaderInterface& interface() const { return interface_; }

 private:
  // 0 where the instruction is too short.
  static std::uint32_t at(Operands operands, std::size_t index) {
    return index < operands.size() ? operands[index] : 0;
  }

  void declare(spv::Op op, Operands operands) {
    if (op == spv::Op::OpCapability) {
      interface_.uses_addresses |= spv::Capability{operands[0]} == spv::Capability::PhysicalStorageBufferAddresses;
    } else if (op == spv::Op::OpDecorate) {
      decorate(ids_[operands[0]], spv::Decoration{at(operands, 1)}, at(operands, 2));
    } else if (op == spv::Op::OpMemberDecorate && spv::Decoration{at(operands, 2)} == spv::Decoration::NonWritable) {
      ++ids_[operands[0]].read_only_members;
    } else if (op == spv::Op::OpTypeStruct) {
      ids_[operands[0]].members = operands.size() - 1;
    } else if (op == spv::Op::OpTypeArray || op == spv::Op::OpTypeRuntimeArray) {
      ids_[operands[0]].inner_type = at(operands, 1);
    } else if (op == spv::Op::OpTypePointer) {
      ids_[operands[0]].inner_type = at(operands, 2);
    } else if (op == spv::Op::OpTypeInt || op == spv::Op::OpTypeFloat) {
      ids_[operands[0]].bytes = at(operands, 1) / CHAR_BIT;
    } else if (op == spv::Op::OpSpecConstant || op == spv::Op::OpSpecConstantTrue ||
               op == spv::Op::OpSpecConstantFalse) {
      if (const auto id = ids_[at(operands, 1)].constant_id) {
        interface_.constant_bytes[*id] = ids_[operands[0]].bytes;
      }
    } else if (op == spv::Op::OpVariable) {
      Declaration& variable = ids_[at(operands, 1)];
      variable.inner_type = operands[0];
      variable.is_uniform = spv::StorageClass{at(operands, 2)} == spv::StorageClass::Uniform;
    }
  }

  static void decorate(Declaration& target, spv::Decoration decoration, std::uint32_t value) {
    if (decoration == spv::Decoration::Binding) {
      target.binding = value;
    } else if (decoration == spv::Decoration::DescriptorSet) {
      target.set = value;
    } else if (decoration == spv::Decoration::SpecId) {
      target.constant_id = value;
    } else if (decoration == spv::Decoration::NonWritable) {
      target.is_read_only = true;
    } else if (decoration == spv::Decoration::BufferBlock) {
      target.is_buffer_block = true;
    }
  }

  BindingUse use_of(const Declaration& variable) const {
    constexpr int kMostLevels = 3;  // A pointer, an array of descriptors, and the block.
    const Declaration* block = &variable;
    for (int level = 0; level < kMostLevels && ids_.contains(block->inner_type); ++level) {
      block = &ids_.at(block->inner_type);
    }
    const bool is_storage = !variable.is_uniform || block->is_buffer_block;
    const bool has_only_read_only_members = block->members > 0 && block->read_only_members >= block->members;
    return {.may_be_written = is_storage && !variable.is_read_only && !has_only_read_only_members,
            .is_uniform = !is_storage};
  }

  // A literal that equals a variable's id counts too, which only costs a needless copy.
  void note_uses(Operands operands) {
    for (const std::uint32_t word : operands) {
      if (const auto found = ids_.find(word); found != ids_.end() && found->second.binding) {
        const Declaration& variable = found->second;
        const BindingUse use = use_of(variable);
        BindingUse& of_all_aliases = interface_.bindings[{variable.set, *variable.binding}];
        of_all_aliases.may_be_written |= use.may_be_written;
        of_all_aliases.is_uniform = use.is_uniform;
      }
    }
  }

  std::unordered_map<std::uint32_t, Declaration> ids_;
  bool in_functions_ = false;
  ShaderInterface interface_;
};

}  // namespace

ShaderInterface reflect(std::span<const std::uint32_t> spirv) {
  Reflector reflector;
  layer::for_each_instruction(spirv,
                              [&](std::uint32_t opcode, Operands operands) { reflector.read(opcode, operands); });
  return reflector.interface();
}

}  // namespace vkvet::capture
