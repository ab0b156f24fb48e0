#include "compute/reference/lowering/translator.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

// Instructions and the registers that they define. It bounds what inlining and unrolling can make of a small module.
constexpr std::uint64_t kMostWork = 30'000'000;

// The rest of the origins are for the hazards that a run finds.
constexpr std::size_t kMostUndefinedSources = kLastOrigin / 2;

bool is_execution_mode(const Instruction& instruction, Id entry_point) {
  return (instruction.opcode == Op::OpExecutionMode || instruction.opcode == Op::OpExecutionModeId) &&
         instruction[0] == entry_point;
}

}  // namespace

Regs registers_of(std::span<const Scalar> scalars) {
  Regs regs;
  for (const Scalar& scalar : scalars) {
    scalar.append_to(regs);
  }
  return regs;
}

Translator::Translator(Program& program, const Target& target, Id entry_point)
    : program_(&program), target_(&target), entry_point_(entry_point) {
  for (const Instruction& declaration : module().declarations()) {
    if (is_execution_mode(declaration, entry_point) && declaration.operands.size() == 3) {
      float_modes_.push_back({spv::ExecutionMode{declaration[1]}, declaration[2]});
    }
  }
}

void Translator::translate(const Instruction& instruction) {
  if (++work_ > kMostWork) {
    throw Undecided("the shader is too large once its calls are inlined");
  }
  instruction_set().translate(*this, instruction);
}

void Translator::define_type(Id id, Type type) {
  type.id = id;
  types_[id] = &keep(std::move(type));
}

Value Translator::value(Id id) {
  Value found = values_.at(id);
  if (is_kept_in_slots_.contains(id)) {
    found.regs = builder_.read(slots_of_values_.at(id));
  }
  work_ += found.regs.size();
  return found;
}

Scalars Translator::scalars(Id id) {
  const Value whole = value(id);
  if (whole.variable != nullptr) {
    throw Undecided("the reference lacks variable pointers");
  }
  Scalars all;
  std::size_t next = 0;
  for (const Field& field : fields_of(*whole.type)) {
    all.push_back({field.type, whole.regs.at(next), whole.regs.at(next + registers_in(field.type) - 1)});
    next += registers_in(field.type);
  }
  return all;
}

std::uint32_t Translator::constant(Id id) {
  const Regs regs = value(id).regs;
  const std::optional<std::uint32_t> low = builder_.constant_value(regs.at(0));
  if (!low) {
    throw Undecided(formatted("%{} must be a constant, and its value is not defined", id));
  }
  return regs.size() > 1 && builder_.constant_value(regs[1]) != 0 ? ~0U : *low;
}

const Type& Translator::pointee(const Value& pointer) const {
  return pointer.pointee != nullptr ? *pointer.pointee : type(pointer.type->pointee);
}

void Translator::define(Id id, Value value) {
  work_ += value.regs.size();
  if (is_kept_in_slots_.contains(id)) {
    if (!slots_of_values_.contains(id) || slots_of_values_[id].count != value.regs.size()) {
      slots_of_values_[id] = builder_.add_slots(value.regs.size());
    }
    builder_.write(slots_of_values_[id], value.regs);
  }
  values_[id] = std::move(value);
}

void Translator::define(const Instruction& instruction, Regs regs) {
  const Type& result = type(instruction.type);
  if (result.kind == Type::Kind::kPointer) {
    throw Undecided("the reference lacks variable pointers");
  }
  // The validator cannot compare sizes that specialisation constants give.
  if (regs.size() != result.registers) {
    throw InvalidUse(module().describe(instruction), "has operands whose sizes do not match once they are specialised");
  }
  define(instruction.result, {.type = &result, .regs = std::move(regs)});
}

void Translator::define(const Instruction& instruction, std::span<const Scalar> scalars) {
  Regs regs;
  for (const Scalar& each : scalars) {
    (each.type == ScalarType::kF32 && is_relaxed(instruction.result) ? relaxed(builder_, each) : each).append_to(regs);
  }
  define(instruction, std::move(regs));
}

void Translator::define_componentwise(const Instruction& instruction,
                                      const std::function<Scalar(const Scalars&)>& component) {
  std::vector<Scalars> operands;
  std::size_t count = 1;
  for (const Id id : instruction.uses) {
    operands.push_back(scalars(id));
    count = std::max(count, operands.back().size());
  }
  Scalars results;
  Scalars arguments(operands.size());
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Scalar argument = operands[i].at(operands[i].size() == 1 ? 0 : index);
      const bool may_narrow = argument.type == ScalarType::kF32 && is_relaxed(instruction.result);
      arguments[i] = may_narrow ? relaxed(builder_, argument) : argument;
    }
    results.push_back(component(arguments));
  }
  define(instruction, results);
}

Slots Translator::slots_of(Id id, const Type& type) {
  if (!slots_.contains(id)) {
    slots_[id] = builder_.add_slots(type.registers);
  }
  return slots_[id];
}

bool Translator::is_relaxed(Id id) const {
  return module().decoration(id, spv::Decoration::RelaxedPrecision).has_value();
}

Precision Translator::precision(const Instruction& instruction, ScalarType type) const {
  const auto has_mode = [&](spv::ExecutionMode mode) {
    return type != ScalarType::kBF16 && std::ranges::count(float_modes_, FloatMode{mode, bits_in(type)}) != 0;
  };
  Precision precision = Precision::of(type);
  if (type == ScalarType::kF32 && is_relaxed(instruction.result)) {
    precision.ulp = Precision::of(ScalarType::kF16).ulp;
  }
  precision.keeps_denormals = has_mode(spv::ExecutionMode::DenormPreserve);
  precision.keeps_order = module().decoration(instruction.result, spv::Decoration::NoContraction).has_value();
  const auto rounding = module().decoration(instruction.result, spv::Decoration::FPRoundingMode);
  precision.rounds_to_even = rounding ? spv::FPRoundingMode{*rounding} == spv::FPRoundingMode::RTE
                                      : has_mode(spv::ExecutionMode::RoundingModeRTE);
  return precision;
}

Doubt Translator::undefined(const Instruction& site, const std::string& variable, const std::string& what) {
  std::vector<UndefinedSource>& sources = program_->undefined_sources;
  const auto [entry, is_new] = origins_.try_emplace(site.index, static_cast<Origin>(sources.size()));
  if (is_new) {
    sources.push_back({&module().instruction(site.index), variable, what});  // `site` may be a passing copy.
  }
  if (sources.size() > kMostUndefinedSources) {
    throw Undecided(formatted("more than {} instructions can give undefined values", kMostUndefinedSources));
  }
  return undefined_by(entry->second);
}

Extent Translator::workgroup_size() {
  Extent size{};
  for (const Instruction& declaration : module().declarations()) {
    const auto builtin = module().decoration(declaration.result, spv::Decoration::BuiltIn);
    const bool is_size_constant = builtin && spv::BuiltIn{*builtin} == spv::BuiltIn::WorkgroupSize;
    // The constant comes after the execution modes, and overrides them.
    if (is_size_constant && values_.contains(declaration.result)) {
      const Regs regs = value(declaration.result).regs;
      for (std::size_t axis = 0; axis < size.size(); ++axis) {
        size.at(axis) = builder_.constant_value(regs.at(axis)).value_or(0);
      }
    } else if (is_execution_mode(declaration, entry_point_)) {
      const spv::ExecutionMode mode{declaration[1]};
      if (mode == spv::ExecutionMode::LocalSize) {
        size = {declaration[2], declaration[3], declaration[4]};
      } else if (mode == spv::ExecutionMode::LocalSizeId) {
        size = {constant(declaration[2]), constant(declaration[3]), constant(declaration[4])};
      }
    }
  }
  return size;
}

std::uint32_t Translator::lanes() {
  constexpr std::uint64_t kMostOfAnyDevice = 2048;
  const Extent size = workgroup_size();
  const std::uint64_t most =
      std::min(target_->capabilities.limit("maxComputeWorkGroupInvocations").value_or(~0U), kMostOfAnyDevice);
  const std::uint64_t count = std::ranges::max(size) <= most ? std::uint64_t{size[0]} * size[1] * size[2] : 0;
  if (count == 0 || count > most) {
    throw InvalidUse("the pipeline", formatted("has workgroups of {} by {} by {}, and the device allows 1 to {} "
                                               "invocations",
                                               size[0], size[1], size[2], most));
  }
  return static_cast<std::uint32_t>(count);
}

}  // namespace vkvet::reference
