// Gives each variable its slots, or its regions of memory.

#include "base/text/text.hpp"
#include "compute/kernels/common/plan.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

using spv::StorageClass;

// A block without a name of its own is known by its first member.
std::string name_of(const Module& module, const Instruction& variable, const Type& type) {
  for (const std::string& name : {module.name(variable.result), module.first_member_name(type.id)}) {
    if (!name.empty()) {
      return name;
    }
  }
  const auto binding = module.decoration(variable.result, spv::Decoration::Binding);
  return binding ? formatted("binding {}", *binding) : formatted("%{}", variable.result);
}

bool has_initialiser(const Instruction& variable) { return variable.operands.size() > 1; }

Doubt uninitialised(Translator& translator, const Instruction& variable, const std::string& name) {
  return translator.undefined(variable, name, "is read before it is written");
}

std::size_t add_region(Program& program, Region region) {
  program.regions.push_back(std::move(region));
  return program.regions.size() - 1;
}

Slots declare_local(Translator& translator, const Instruction& variable, const Type& type, const std::string& name) {
  Builder& builder = translator.builder();
  const Slots slots = translator.slots_of(variable.result, type);
  builder.write(slots, has_initialiser(variable)
                           ? translator.value(variable[1]).regs
                           : Regs(slots.count, builder.constant(0, uninitialised(translator, variable, name))));
  return slots;
}

std::size_t declare_shared(Translator& translator, const Instruction& variable, const Type& type,
                           const std::string& name) {
  constexpr std::uint64_t kMostBytes = 4 << 20;
  constexpr std::uint64_t kAlignment = 16;
  Program& program = translator.program();
  // Blocks with an explicit layout all lie at the start, and no other shared variable may be used beside them.
  const bool is_block = translator.module().decoration(type.id, spv::Decoration::Block).has_value();
  const std::uint64_t start = is_block ? 0 : round_up(program.shared_bytes, kAlignment);
  program.shared_bytes = std::max(program.shared_bytes, round_up(start + type.bytes, kAlignment));
  if (program.shared_bytes > kMostBytes) {
    throw Undecided(formatted("the shader declares more than {} of shared memory", format_bytes(kMostBytes)));
  }
  return add_region(program,
                    {.kind = Region::Kind::kShared,
                     .name = name,
                     .start = start,
                     .bytes = type.bytes,
                     .initially = has_initialiser(variable) ? kExact : uninitialised(translator, variable, name)});
}

// The last region is empty, and stands for any element that is not bound.
std::vector<std::size_t> declare_bindings(Translator& translator, const Instruction& variable,
                                          const std::string& name) {
  constexpr std::uint32_t kMostArrayElements = 4096;
  const auto set = translator.module().decoration(variable.result, spv::Decoration::DescriptorSet);
  const auto number = translator.module().decoration(variable.result, spv::Decoration::Binding);
  const std::size_t unbound = add_region(translator.program(), {.kind = Region::Kind::kBinding, .name = name});
  std::vector<std::size_t> regions;
  for (const Binding& binding : translator.dispatch().bindings) {
    if (binding.set != set || binding.binding != number) {
      continue;
    }
    if (binding.bytes > kOffsetOutsideArray || binding.array_element >= kMostArrayElements) {
      throw Undecided("the reference lacks bindings of over 4 GiB, and arrays of over 4096 descriptors");
    }
    regions.resize(std::max<std::size_t>(regions.size(), binding.array_element + 1), unbound);
    regions[binding.array_element] = add_region(translator.program(), {.kind = Region::Kind::kBinding,
                                                                       .name = name,
                                                                       .buffer = binding.buffer,
                                                                       .start = binding.offset,
                                                                       .bytes = binding.bytes});
  }
  regions.push_back(unbound);
  return regions;
}

void declare_variable(Translator& translator, const Instruction& instruction) {
  const Type& pointer = translator.type(instruction.type);
  const Type& type = translator.type(pointer.pointee);
  Variable variable{.name = name_of(translator.module(), instruction, type)};
  const StorageClass storage{instruction[0]};
  if (storage == StorageClass::Function || storage == StorageClass::Private || storage == StorageClass::Input) {
    variable.slots = declare_local(translator, instruction, type, variable.name);
  } else if (storage == StorageClass::Workgroup) {
    variable.regions = {declare_shared(translator, instruction, type, variable.name)};
  } else if (storage == StorageClass::PushConstant) {
    variable.regions = {add_region(translator.program(), {.kind = Region::Kind::kPushConstants,
                                                          .name = variable.name,
                                                          .bytes = translator.dispatch().push_constants.size()})};
  } else if (storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform) {
    variable.regions = declare_bindings(translator, instruction, variable.name);
    variable.is_descriptor_array = type.kind == Type::Kind::kSequence;
  } else {
    throw Undecided(formatted("the reference lacks variables of storage class {}", instruction[0]));
  }
  translator.define(instruction.result, {.type = &pointer,
                                         .regs = {translator.builder().constant(0)},
                                         .variable = &translator.keep(std::move(variable))});
}

}  // namespace

void add_variables(InstructionSet& set) { set.add(Op::OpVariable, declare_variable); }

}  // namespace vkvet::reference
