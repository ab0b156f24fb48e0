#include "compute/reference/instructions/matrices/tensor_addressing.hpp"

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

// Takes the innermost coordinate off an index. A size of zero has no defined result, and is read as one.
std::uint32_t take_coordinate(std::uint32_t& index, std::uint32_t size) {
  if (size <= 1 || index < size) {
    return size <= 1 ? 0 : std::exchange(index, 0);
  }
  return std::exchange(index, index / size) % size;
}

std::uint32_t through_view(const TensorAddressing& tensor, std::uint32_t index) {
  const TensorCoordinates& sizes = tensor.view_has_sizes ? tensor.view.size : tensor.layout.span;
  TensorCoordinates coordinates{};
  for (std::uint32_t i = tensor.view_dimensions; i-- > 0;) {
    const std::uint32_t dimension = tensor.permutation.at(i);
    coordinates.at(dimension) = take_coordinate(index, sizes.at(dimension));
  }
  std::uint32_t result = 0;
  std::uint32_t packed_stride = 1;
  for (std::uint32_t dimension = tensor.view_dimensions; dimension-- > 0;) {
    result += coordinates[dimension] * (tensor.view_has_sizes ? tensor.view.stride[dimension] : packed_stride);
    packed_stride *= sizes[dimension];
  }
  return result;
}

// For a coordinate outside a tensor that is not empty.
std::int64_t brought_inside(std::int64_t coordinate, std::int64_t size, spv::TensorClampMode mode) {
  if (mode == spv::TensorClampMode::ClampToEdge) {
    return std::clamp<std::int64_t>(coordinate, 0, size - 1);
  }
  const std::int64_t period = mode == spv::TensorClampMode::Repeat ? size : std::max<std::int64_t>(2 * size - 2, 1);
  const std::int64_t phase = (coordinate % period + period) % period;
  return phase < size ? phase : period - phase;
}

// The registers of a layout or a view, by the members of its struct.
template <class State>
class StateRegisters {
 public:
  StateRegisters(Translator& translator, const Instruction& instruction)
      : translator_(&translator),
        instruction_(&instruction),
        dimensions_(translator.type(instruction.type).parameters.at(0)) {
    // Each word of the struct holds the number of its register.
    std::array<Reg, sizeof(State) / sizeof(Reg)> regs{};
    const Regs before =
        instruction.operands.empty() ? Regs(regs.size(), number(0)) : translator.value(instruction[0]).regs;
    std::ranges::copy(before, regs.begin());
    state = std::bit_cast<State>(regs);
  }

  std::uint32_t dimensions() const { return dimensions_; }
  Reg number(std::uint32_t value) const { return translator_->builder().constant(value); }
  // They count from the one after the old layout or view.
  Reg operand(std::size_t index) const { return translator_->scalar((*instruction_)[1 + index]).low; }

  void set_from_operands(TensorCoordinates& member) const {
    for (std::uint32_t i = 0; i < dimensions_; ++i) {
      member.at(i) = operand(i);
    }
  }

  // Strides that leave no gaps between `sizes`.
  void pack_strides(const TensorCoordinates& sizes) {
    Reg stride = number(1);
    for (std::uint32_t i = dimensions_; i-- > 0;) {
      state.stride.at(i) = stride;
      stride = compute(multiply, stride, sizes.at(i));
    }
  }

  Reg compute(Scalar (*operation)(Builder&, Scalar, Scalar), Reg a, Reg b) const {
    return operation(translator_->builder(), {ScalarType::kInt32, a}, {ScalarType::kInt32, b}).low;
  }

  void define() {
    const auto regs = std::bit_cast<std::array<Reg, sizeof(State) / sizeof(Reg)>>(state);
    translator_->define(*instruction_, Regs(regs.begin(), regs.end()));
  }

  State state{};

 private:
  Translator* translator_;
  const Instruction* instruction_;
  std::uint32_t dimensions_;
};

using Layout = StateRegisters<TensorLayout>;
using View = StateRegisters<TensorView>;

template <class Changed>
InstructionSet::Handler changing(void (*change)(Changed&)) {
  return [change](Translator& translator, const Instruction& instruction) {
    Changed registers(translator, instruction);
    change(registers);
    registers.define();
  };
}

void set_layout_sizes(Layout& layout) {
  layout.set_from_operands(layout.state.size);
  layout.state.span = layout.state.size;
  layout.state.offset.fill(layout.number(0));
  TensorCoordinates blocks{};
  for (std::uint32_t i = 0; i < layout.dimensions(); ++i) {
    const Reg block_size = layout.state.block_size.at(i);
    const Reg rounded_up =
        layout.compute(add, layout.state.size.at(i), layout.compute(subtract, block_size, layout.number(1)));
    blocks.at(i) = layout.compute(divide, rounded_up, block_size);
  }
  layout.pack_strides(blocks);
}

void slice_layout(Layout& layout) {
  for (std::uint32_t i = 0; i < layout.dimensions(); ++i) {
    layout.state.offset.at(i) = layout.compute(add, layout.state.offset.at(i), layout.operand(2 * i));
    layout.state.span.at(i) = layout.operand(2 * i + 1);
  }
}

void create_view(View& view) {
  view.state.rows = view.number(~0U);
  view.state.columns = view.number(~0U);
}

void set_view_sizes(View& view) {
  view.set_from_operands(view.state.size);
  view.pack_strides(view.state.size);
}

void clip_view(View& view) {
  view.state.first_row = view.operand(0);
  view.state.rows = view.operand(1);
  view.state.first_column = view.operand(2);
  view.state.columns = view.operand(3);
}

}  // namespace

TensorPlace TensorAddressing::place_of(std::uint32_t row, std::uint32_t column, std::uint32_t matrix_columns) const {
  std::uint32_t index = row * matrix_columns + column;
  if (view_dimensions != 0) {
    if (row < view.first_row || row - view.first_row >= view.rows || column < view.first_column ||
        column - view.first_column >= view.columns) {
      return {.kind = TensorPlace::Kind::kClipped};
    }
    index = (row - view.first_row) * std::min(matrix_columns, view.columns) + column - view.first_column;
    index = through_view(*this, index);
  }
  TensorPlace place;
  for (std::uint32_t dimension = dimensions; dimension-- > 0;) {
    std::int64_t coordinate =
        static_cast<std::int32_t>(take_coordinate(index, layout.span[dimension]) + layout.offset[dimension]);
    const std::int64_t size = layout.size[dimension];
    if (coordinate < 0 || coordinate >= size) {
      if (clamp_mode == spv::TensorClampMode::Undefined) {
        return {.kind = TensorPlace::Kind::kUndefined};
      }
      if (clamp_mode == spv::TensorClampMode::Constant || size == 0) {
        return {.kind = TensorPlace::Kind::kClamped};
      }
      coordinate = brought_inside(coordinate, size, clamp_mode);
    }
    place.block[dimension] = static_cast<std::uint32_t>(coordinate);
    place.in_block[dimension] = take_coordinate(place.block[dimension], layout.block_size[dimension]);
    place.index += place.block[dimension] * layout.stride[dimension];
  }
  return place;
}

void add_tensor_addressing(InstructionSet& set) {
  set.add(Op::OpCreateTensorLayoutNV,
          changing<Layout>([](Layout& layout) { layout.state.block_size.fill(layout.number(1)); }));
  set.add(Op::OpTensorLayoutSetBlockSizeNV,
          changing<Layout>([](Layout& layout) { layout.set_from_operands(layout.state.block_size); }));
  set.add(Op::OpTensorLayoutSetDimensionNV, changing(set_layout_sizes));
  set.add(Op::OpTensorLayoutSetStrideNV,
          changing<Layout>([](Layout& layout) { layout.set_from_operands(layout.state.stride); }));
  set.add(Op::OpTensorLayoutSliceNV, changing(slice_layout));
  set.add(Op::OpTensorLayoutSetClampValueNV,
          changing<Layout>([](Layout& layout) { layout.state.clamp_value = layout.operand(0); }));
  set.add(Op::OpCreateTensorViewNV, changing(create_view));
  set.add(Op::OpTensorViewSetDimensionNV, changing(set_view_sizes));
  set.add(Op::OpTensorViewSetStrideNV, changing<View>([](View& view) { view.set_from_operands(view.state.stride); }));
  set.add(Op::OpTensorViewSetClipNV, changing(clip_view));
}

}  // namespace vkvet::reference
