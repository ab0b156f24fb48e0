#include "compute/reference/instructions/builtins.hpp"

#include <numeric>

#include "base/text/text.hpp"
#include "compute/kernels/common/plan.hpp"
#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {
namespace {

using spv::BuiltIn;

void identify_invocation(Workgroup& workgroup, const Step& step) {
  Registers& registers = workgroup.registers();
  std::iota(registers.bits(step.out[0]), registers.bits(step.out[0]) + registers.width(), 0);
  registers.set_doubtful(step.out[0], false);
  for (std::size_t axis = 0; axis < workgroup.id().size(); ++axis) {
    registers.fill(step.out[1 + axis], workgroup.id().at(axis), kExact);
  }
}

class Builtins {
 public:
  explicit Builtins(Translator& translator) : builder_(&translator.builder()), program_(&translator.program()) {
    const Regs identity = builder_->effect(identify_invocation, {}, 4);
    index_ = {ScalarType::kInt32, identity[0]};
    Scalar rest = index_;
    const Extent size = translator.workgroup_size();
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      workgroup_.push_back({ScalarType::kInt32, identity[1 + axis]});
      local_.push_back(remainder(*builder_, rest, number(size.at(axis))));
      rest = divide(*builder_, rest, number(size.at(axis)));
      global_.push_back(add(*builder_, multiply(*builder_, workgroup_[axis], number(size.at(axis))), local_[axis]));
    }
  }

  Scalars value(BuiltIn builtin) {
    const Extent& grid = program_->dispatch->grid;
    switch (builtin) {
      case BuiltIn::LocalInvocationIndex:
        return {index_};
      case BuiltIn::LocalInvocationId:
        return local_;
      case BuiltIn::WorkgroupId:
        return workgroup_;
      case BuiltIn::GlobalInvocationId:
        return global_;
      case BuiltIn::NumWorkgroups:
        return {number(grid[0]), number(grid[1]), number(grid[2])};
      case BuiltIn::DeviceIndex:
        return {number(0)};
      default:
        program_->depends_on_subgroup_size = true;
        return subgroup_value(builtin);
    }
  }

 private:
  Scalar number(std::uint64_t value) { return integer_constant(*builder_, ScalarType::kInt32, value); }

  Scalars subgroup_value(BuiltIn builtin) {
    const std::uint32_t size = program_->subgroup_size;
    const Scalar lane = remainder(*builder_, index_, number(size));
    const Scalar next_lane = add(*builder_, lane, number(1));
    switch (builtin) {
      case BuiltIn::SubgroupSize:
        return {number(size)};
      case BuiltIn::NumSubgroups:
        return {number(ceil_div(program_->lanes, size))};
      case BuiltIn::SubgroupId:
        return {divide(*builder_, index_, number(size))};
      case BuiltIn::SubgroupLocalInvocationId:
        return {lane};
      case BuiltIn::SubgroupEqMask:
        return mask(lane, next_lane);
      case BuiltIn::SubgroupGeMask:
        return mask(lane, number(size));
      case BuiltIn::SubgroupGtMask:
        return mask(next_lane, number(size));
      case BuiltIn::SubgroupLeMask:
        return mask(number(0), next_lane);
      case BuiltIn::SubgroupLtMask:
        return mask(number(0), lane);
      default:
        throw Undecided(formatted("the reference lacks built-in {}", static_cast<std::uint32_t>(builtin)));
    }
  }

  // Four words with the bits from `first` up to `end`.
  Scalars mask(Scalar first, Scalar end) {
    Scalars words;
    for (std::uint32_t start = 0; start < 128; start += 32) {
      words.push_back(integer_operation(*builder_, first, end, [start](auto from, auto to) {
        const auto below = [start](auto bit) {
          return bit >= start + 32 ? ~0U : (1U << (bit > start ? bit - start : 0)) - 1;
        };
        return below(to) & ~below(from);
      }));
    }
    return words;
  }

  Builder* builder_;
  Program* program_;
  Scalar index_;
  Scalars workgroup_;
  Scalars local_;
  Scalars global_;
};

}  // namespace

void set_builtin_variables(Translator& translator) {
  Builtins builtins(translator);
  for (const Instruction& declaration : translator.module().declarations()) {
    if (declaration.opcode != Op::OpVariable) {
      continue;
    }
    const std::optional<Slots> slots = translator.value(declaration.result).variable->slots;
    if (const auto builtin = translator.module().decoration(declaration.result, spv::Decoration::BuiltIn);
        builtin && slots) {
      translator.builder().write(*slots, registers_of(builtins.value(BuiltIn{*builtin})));
    }
  }
}

}  // namespace vkvet::reference
