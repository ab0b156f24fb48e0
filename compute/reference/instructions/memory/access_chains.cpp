// Computes pointers: offsets in a variable, and buffer addresses.

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

// Indices are signed, so from here on they are negative.
constexpr std::uint32_t kMostElements = 1U << 31;

Scalar word(Builder& builder, std::uint64_t value) { return integer_constant(builder, ScalarType::kInt32, value); }

// A 64-bit index that does not fit becomes one that no array has.
Scalar as_index(Builder& builder, Scalar index) {
  if (!is_64_bit(index.type)) {
    return resized(builder, index, ScalarType::kInt32, Sign::kSigned);
  }
  const Scalar fits = equal(builder, {ScalarType::kInt32, index.high}, word(builder, 0));
  return select(builder, fits, {ScalarType::kInt32, index.low}, word(builder, kMostElements));
}

// An offset never wraps. Once it has left its array it stays outside.
Scalar offset_by(Builder& builder, Scalar offset, Scalar index, std::uint64_t stride, std::uint32_t count) {
  const auto step = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(stride, 1, kOffsetOutsideArray));
  const std::uint32_t last = std::min(count - 1, kOffsetOutsideArray / step);
  if (builder.constant_value(index.low) == 0 || stride == 0) {
    return offset;
  }
  return integer_operation(builder, offset, index, [step, last](auto base, auto position) {
    const auto moved = base + position * step;
    return position > last || moved < base ? kOffsetOutsideArray : moved;
  });
}

class Chain {
 public:
  Chain(Translator& translator, Id base)
      : translator_(&translator), builder_(&translator.builder()), pointer_(translator.value(base)) {
    pointer_.pointee = &translator.pointee(pointer_);
  }

  // To another element of the array that the pointer itself points into.
  void step_sideways(Id element) {
    if (pointer_.variable != nullptr) {
      throw Undecided("the reference lacks variable pointers");
    }
    advance(translator_->scalar(element), pointer_.type->stride, kMostElements);
  }

  void step_into(Id index) {
    const Type& outer = *pointer_.pointee;
    const Variable* variable = pointer_.variable;
    const bool is_local = variable != nullptr && variable->slots;
    if (outer.kind == Type::Kind::kStruct) {
      const Type::Member& member = outer.members.at(translator_->constant(index));
      advance(word(*builder_, 1), is_local ? member.first_register : member.offset, kMostElements);
      pointer_.pointee = member.type;
      return;
    }
    pointer_.pointee = outer.element;
    if (variable != nullptr && variable->is_descriptor_array && pointer_.regs.size() == 1) {
      pointer_.regs.push_back(as_index(*builder_, translator_->scalar(index)).low);
      return;
    }
    translator_->program().indexes_matrix_elements |= outer.matrix != nullptr;
    // In a buffer Vulkan holds an access only to the binding's range, whatever the arrays inside it.
    const bool is_in_buffer =
        variable == nullptr || (!is_local && translator_->program().regions[variable->regions[0]].is_in_buffer());
    advance(translator_->scalar(index), is_local ? outer.element->registers : outer.stride,
            is_in_buffer ? kMostElements : outer.count);
  }

  void define(const Instruction& instruction) {
    pointer_.type = &translator_->type(instruction.type);
    translator_->define(instruction.result, pointer_);
  }

 private:
  void advance(Scalar index, std::uint64_t stride, std::uint32_t count) {
    if (pointer_.variable != nullptr) {
      const Scalar offset{ScalarType::kInt32, pointer_.regs[0]};
      pointer_.regs[0] = offset_by(*builder_, offset, as_index(*builder_, index), stride, count).low;
      return;
    }
    const Scalar bytes = multiply(*builder_, resized(*builder_, index, ScalarType::kInt64, Sign::kSigned),
                                  integer_constant(*builder_, ScalarType::kInt64, stride));
    pointer_.regs = registers_of({add(*builder_, Scalar::from(ScalarType::kInt64, pointer_.regs), bytes)});
  }

  Translator* translator_;
  Builder* builder_;
  Value pointer_;
};

void access_chain(Translator& translator, const Instruction& instruction) {
  Chain chain(translator, instruction[0]);
  std::span<const Id> indices = std::span(instruction.operands).subspan(1);
  if (instruction.opcode == Op::OpPtrAccessChain || instruction.opcode == Op::OpInBoundsPtrAccessChain) {
    chain.step_sideways(indices.front());
    indices = indices.subspan(1);
  }
  for (const Id index : indices) {
    chain.step_into(index);
  }
  chain.define(instruction);
}

void array_length(Translator& translator, const Instruction& instruction) {
  Builder& builder = translator.builder();
  const Value pointer = translator.value(instruction[0]);
  if (pointer.variable == nullptr || pointer.variable->regions.empty()) {
    throw Undecided("the reference lacks OpArrayLength of anything but a binding");
  }
  const Type::Member& array = translator.pointee(pointer).members.at(instruction[1]);
  const Scalar element = pointer.regs.size() > 1 ? Scalar{ScalarType::kInt32, pointer.regs[1]} : word(builder, 0);
  Scalar length = word(builder, 0);
  for (std::size_t i = 0; i < pointer.variable->regions.size(); ++i) {
    const std::uint64_t bytes = translator.program().regions[pointer.variable->regions[i]].bytes;
    const std::uint64_t count =
        (bytes - std::min(bytes, array.offset)) / std::max<std::uint64_t>(array.type->stride, 1);
    length = select(builder, equal(builder, element, word(builder, i)), word(builder, count), length);
  }
  translator.define(instruction, resized(builder, length, translator.type(instruction.type).scalar, Sign::kUnsigned));
}

}  // namespace

void add_access_chains(InstructionSet& set) {
  for (const Op opcode :
       {Op::OpAccessChain, Op::OpInBoundsAccessChain, Op::OpPtrAccessChain, Op::OpInBoundsPtrAccessChain}) {
    set.add(opcode, access_chain);
  }
  set.add(Op::OpArrayLength, array_length);
}

}  // namespace vkvet::reference
