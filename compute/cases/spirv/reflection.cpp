#include "compute/cases/spirv/reflection.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/cases/spirv/declarations.hpp"

namespace vkvet {
namespace {

using reference::Id;
using reference::Instruction;
using reference::Op;
using spv::Decoration;
using spv::StorageClass;

constexpr std::uint64_t kLargestSmallBuffer = 256;
constexpr std::uint64_t kMostVisitedTypes = 1 << 16;

bool is_sequence(const Instruction& type) {
  return type.opcode == Op::OpTypeArray || type.opcode == Op::OpTypeRuntimeArray || type.opcode == Op::OpTypeVector ||
         type.opcode == Op::OpTypeMatrix;
}

bool derives_pointer(Op opcode) {
  return opcode == Op::OpAccessChain || opcode == Op::OpInBoundsAccessChain || opcode == Op::OpPtrAccessChain ||
         opcode == Op::OpCopyObject;
}

// What an instruction does to the memory behind a pointer among its operands. Both, where that is not known.
MemoryAccess access_by(Op opcode) {
  switch (opcode) {
    case Op::OpLoad:
    case Op::OpCooperativeMatrixLoadKHR:
    case Op::OpCooperativeMatrixLoadTensorNV:
      return {.reads = true};
    case Op::OpStore:
    case Op::OpCooperativeMatrixStoreKHR:
    case Op::OpCooperativeMatrixStoreTensorNV:
      return {.writes = true};
    case Op::OpArrayLength:
    case Op::OpConvertPtrToU:
    case Op::OpBitcast:
      return {};
    default:
      return derives_pointer(opcode) ? MemoryAccess() : MemoryAccess{.reads = true, .writes = true};
  }
}

void add_access(MemoryAccess& into, MemoryAccess more) {
  into.reads = into.reads || more.reads;
  into.writes = into.writes || more.writes;
}

class Reflector {
 public:
  Reflector(const reference::Module& module, const reference::Dispatch& dispatch)
      : module_(&module), declared_(module, dispatch) {}

  Reflection reflect() && {
    follow_pointers();
    for (const auto& [variable, access] : accesses_) {
      add_variable(declared_[variable], access);
    }
    std::ranges::sort(reflection_.bindings, {}, [](const auto& each) { return std::pair(each.set, each.binding); });
    for (const Instruction* mode : declared_.execution_modes()) {
      read_workgroup_size(*mode);
    }
    for (const Instruction& declaration : module_->declarations()) {
      add_constant(declaration);
      reflection_.uses_other_descriptors |= declaration.opcode == Op::OpUntypedVariableKHR &&
                                            module_->decoration(declaration.result, Decoration::Binding);
    }
    return std::move(reflection_);
  }

 private:
  bool is_address_type(Id type) const {
    const Instruction& pointer = declared_[type];
    return pointer.opcode == Op::OpTypePointer && StorageClass{pointer[0]} == StorageClass::PhysicalStorageBuffer;
  }

  void follow_pointers() {
    std::unordered_map<Id, Id> variable_of;
    std::unordered_set<Id> addresses;
    for (const Instruction* instruction : declared_.code()) {
      const MemoryAccess access = access_by(instruction->opcode);
      const bool is_plain_access = instruction->opcode == Op::OpStore || derives_pointer(instruction->opcode);
      // The rest of those operands are values, even if they are addresses.
      for (const Id used : std::span(instruction->uses).first(is_plain_access ? 1 : instruction->uses.size())) {
        const auto derived = variable_of.find(used);
        const Id variable = derived != variable_of.end() ? derived->second : used;
        if (declared_[variable].opcode == Op::OpVariable) {
          add_access(accesses_[variable], access);
          if (derives_pointer(instruction->opcode)) {
            variable_of[instruction->result] = variable;
          }
        } else if (addresses.contains(used)) {
          add_access(reflection_.by_address, access);
        }
      }
      if (is_address_type(instruction->type)) {
        addresses.insert(instruction->result);
      }
    }
  }

  void add_variable(const Instruction& variable, MemoryAccess access) {
    const StorageClass storage{variable[0]};
    if (storage == StorageClass::PushConstant) {
      reflection_.push_bytes = declared_.bytes_of(declared_.pointee_of(variable).result);
      add_values(declared_.pointee_of(variable), 0, "", reflection_.pushed);
    } else if (storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform) {
      add_binding(binding_of(variable), access);
    } else if (storage == StorageClass::UniformConstant) {
      reflection_.uses_other_descriptors = true;
    }
  }

  ReflectedBinding binding_of(const Instruction& variable) {
    ReflectedBinding binding{.set = module_->decoration(variable.result, Decoration::DescriptorSet).value_or(0),
                             .binding = module_->decoration(variable.result, Decoration::Binding).value_or(0),
                             .name = module_->name(variable.result)};
    const Instruction* block = &declared_.pointee_of(variable);
    if (is_sequence(*block)) {
      binding.descriptors = block->opcode == Op::OpTypeArray ? declared_.constant((*block)[1]).value_or(0) : 0;
      block = &declared_[(*block)[0]];
    }
    // The old way to declare a storage buffer is as a uniform one with this decoration.
    binding.is_uniform = StorageClass{variable[0]} == StorageClass::Uniform &&
                         !module_->decoration(block->result, Decoration::BufferBlock);
    binding.name = binding.name.empty() ? module_->first_member_name(block->result) : binding.name;
    binding.fixed_bytes = declared_.bytes_of(block->result);
    if (binding.is_uniform && binding.fixed_bytes <= kLargestSmallBuffer) {
      add_values(*block, 0, "", binding.values);
    }
    const Instruction* inner = &declared_[block->operands.empty() ? 0 : block->operands.back()];
    if (inner->opcode == Op::OpTypeRuntimeArray) {
      binding.stride = module_->decoration(inner->result, Decoration::ArrayStride).value_or(0);
    }
    while (is_sequence(*inner) || (inner->opcode == Op::OpTypeStruct && !inner->operands.empty())) {
      inner = &declared_[(*inner)[0]];
    }
    binding.type = declared_.number_type(inner->result);
    return binding;
  }

  void add_binding(const ReflectedBinding& binding, MemoryAccess access) {
    std::vector<ReflectedBinding>& all = reflection_.bindings;
    const auto alias = std::ranges::find_if(all, [&](const ReflectedBinding& other) {
      return other.set == binding.set && other.binding == binding.binding;
    });
    ReflectedBinding& kept = alias != all.end() ? *alias : all.emplace_back(binding);
    access.writes = access.writes && !kept.is_uniform;
    add_access(kept.access, access);
  }

  // NOLINTNEXTLINE(misc-no-recursion): the validator bounds the nesting of structures, and the count bounds the rest.
  void add_values(const Instruction& type, std::uint64_t offset, const std::string& name,
                  std::vector<BlockValue>& values) {
    if (++visited_types_ > kMostVisitedTypes || offset >= kMostPushBytes) {
      return;
    }
    if (const NumberType* number = declared_.number_type(type.result)) {
      const bool is_named = !name.empty() && !name.starts_with('[');
      values.push_back({is_named ? name : "", offset, number, is_address_type(type.result)});
    } else if (type.opcode == Op::OpTypeStruct) {
      for (std::uint32_t member = 0; member < type.operands.size(); ++member) {
        const std::string own = declared_.member_name(type.result, member);
        const std::uint64_t start = module_->member_decoration(type.result, member, Decoration::Offset).value_or(0);
        const std::string path = name.empty() || own.empty() ? own : concat(name, ".", own);
        // The names would not tell a matrix's padding.
        const bool is_matrix = module_->member_decoration(type.result, member, Decoration::MatrixStride).has_value();
        add_values(declared_[type[member]], offset + start, is_matrix ? "" : path, values);
      }
    } else if (is_sequence(type) && type.opcode != Op::OpTypeRuntimeArray) {
      const std::uint64_t count = type.opcode == Op::OpTypeArray ? declared_.constant(type[1]).value_or(1) : type[1];
      const std::uint64_t stride =
          module_->decoration(type.result, Decoration::ArrayStride).value_or(declared_.bytes_of(type[0]));
      for (std::uint64_t index = 0; index < std::min(count, kMostPushBytes) && visited_types_ < kMostVisitedTypes;
           ++index) {
        add_values(declared_[type[0]], offset + index * stride, formatted("{}[{}]", name, index), values);
      }
    }
  }

  void set_workgroup_size(std::span<const Id> constants) {
    reference::Extent size{};
    for (std::size_t axis = 0; axis < std::min(size.size(), constants.size()); ++axis) {
      size.at(axis) = static_cast<std::uint32_t>(declared_.constant(constants[axis]).value_or(0));
    }
    reflection_.workgroup_size = std::ranges::count(size, 0) == 0 ? std::optional(size) : std::nullopt;
  }

  void read_workgroup_size(const Instruction& mode) {
    if (spv::ExecutionMode{mode[1]} == spv::ExecutionMode::LocalSize) {
      reflection_.workgroup_size = {mode[2], mode[3], mode[4]};
    } else if (spv::ExecutionMode{mode[1]} == spv::ExecutionMode::LocalSizeId) {
      set_workgroup_size(std::span(mode.operands).subspan(2));
    }
  }

  void add_constant(const Instruction& declaration) {
    const auto builtin = module_->decoration(declaration.result, Decoration::BuiltIn);
    if (builtin && spv::BuiltIn{*builtin} == spv::BuiltIn::WorkgroupSize) {
      set_workgroup_size(declaration.operands);  // It overrides the execution mode.
    }
    const auto id = module_->decoration(declaration.result, Decoration::SpecId);
    const NumberType* type = declared_.number_type(declaration.type);
    if (!id || type == nullptr) {
      return;
    }
    // glslang declares the workgroup's size twice: once with no name.
    std::vector<ReflectedConstant>& all = reflection_.constants;
    const ReflectedConstant constant{*id, module_->name(declaration.result), type,
                                     declared_.constant(declaration.result).value_or(0)};
    if (const auto twin = std::ranges::find(all, *id, &ReflectedConstant::id); twin == all.end()) {
      all.push_back(constant);
    } else if (twin->name.empty()) {
      *twin = constant;
    }
  }

  const reference::Module* module_;
  Declarations declared_;
  std::map<Id, MemoryAccess> accesses_;  // Of the global variables that are used.
  std::uint64_t visited_types_ = 0;
  Reflection reflection_;
};

}  // namespace

std::vector<std::string> compute_entry_points(const reference::Shader& shader) {
  std::vector<std::string> names;
  for (const Instruction& declaration : shader.module().declarations()) {
    if (is_compute_entry_point(declaration)) {
      names.push_back(declaration.text(2));
    }
  }
  return names;
}

Reflection reflect_shader(const reference::Shader& shader, const reference::Dispatch& dispatch) {
  return Reflector(shader.module(), dispatch).reflect();
}

std::vector<reference::Binding> bound_to(const reference::Dispatch& dispatch, const ReflectedBinding& used) {
  std::vector<reference::Binding> elements;
  std::ranges::copy_if(dispatch.bindings, std::back_inserter(elements), [&](const reference::Binding& binding) {
    const bool is_in_array = used.descriptors == 0 || binding.array_element < used.descriptors;
    return binding.set == used.set && binding.binding == used.binding && is_in_array;
  });
  std::ranges::sort(elements, {}, &reference::Binding::array_element);
  return elements;
}

}  // namespace vkvet
