// Loads and stores of cooperative matrices through a tensor layout.

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/matrices/matrix.hpp"
#include "compute/reference/instructions/matrices/tensor_addressing.hpp"
#include "compute/reference/lowering/functions.hpp"

namespace vkvet::reference {
namespace {

using Kind = TensorPlace::Kind;

// The step's operands are the pointer, the layout, any view, and a matrix: the one to store, or a load's old one.
struct TensorAccess {
  const Instruction* site = nullptr;
  Matrix matrix;
  Location location;
  bool is_store = false;
  TensorAddressing addressing;  // Without the layout's and the view's values.
  std::optional<Callback> decode;
  std::uint64_t unit_bytes = 0;  // Of an element, or of a block that is decoded.

  std::size_t first_matrix_operand() const {
    return location.pointer_registers() + kTensorLayoutWords + (addressing.view_dimensions != 0 ? kTensorViewWords : 0);
  }
};

template <class State>
State read_state(const Registers& registers, const Reg* regs, std::uint32_t lane) {
  std::array<std::uint32_t, sizeof(State) / sizeof(std::uint32_t)> words{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    words.at(i) = registers.bits(regs[i])[lane];
  }
  return std::bit_cast<State>(words);
}

// One execution of a load or a store, for the lanes that point into one region.
class Transfer {
 public:
  Transfer(const TensorAccess& tensor, Workgroup& workgroup, const Step& step, Access& access)
      : tensor_(&tensor),
        workgroup_(&workgroup),
        step_(&step),
        access_(&access),
        lanes_(access.lanes.begin(), access.lanes.end()),
        starts_(access.offsets, access.offsets + workgroup.program().lanes),
        places_(workgroup.program().lanes) {
    constexpr std::uint32_t kAlignment = 16;
    const Reg* state = &step.in[tensor.location.pointer_registers()];
    for (const std::uint32_t lane : lanes_) {
      if (const std::uint32_t scope = lane / tensor.matrix.shape->scope_lanes; scope >= scopes_.size()) {
        scopes_.resize(scope + 1, tensor.addressing);
        scopes_[scope].layout = read_state<TensorLayout>(workgroup.registers(), state, lane);
        if (tensor.addressing.view_dimensions != 0) {
          scopes_[scope].view = read_state<TensorView>(workgroup.registers(), state + kTensorLayoutWords, lane);
        }
        workgroup.announce(&Listener::on_matrix_placement, {.site = tensor.site,
                                                            .region = access.region,
                                                            .lane = lane,
                                                            .offset = starts_[lane],
                                                            .alignment = tensor.decode ? 1 : kAlignment});
      }
    }
  }

  void move_element(std::uint32_t index) {
    find_places(index);
    const Reg operand = step_->in[tensor_->first_matrix_operand() + index];
    access_->bytes = bytes_in(tensor_->matrix.scalar);
    access_->matrix_use = tensor_->matrix.shape->use;
    access_->lanes = accessing_;
    if (tensor_->is_store) {
      if (!accessing_.empty()) {
        workgroup_->store(*access_, operand);
      }
      return;
    }
    const Reg result = step_->out[index];
    if (tensor_->decode) {
      decode(result);
    } else if (!accessing_.empty()) {
      workgroup_->load(*access_, result);
    }
    fill_skipped(operand, result);
  }

 private:
  const TensorAddressing& scope_of(std::uint32_t lane) const {
    return scopes_[lane / tensor_->matrix.shape->scope_lanes];
  }

  void find_places(std::uint32_t index) {
    const MatrixType& shape = *tensor_->matrix.shape;
    accessing_.clear();
    for (const std::uint32_t lane : lanes_) {
      const MatrixType::Element element = shape.element(index, lane % shape.scope_lanes);
      TensorPlace& place = places_[lane];
      place = element.exists() ? scope_of(lane).place_of(element.row, element.column, shape.columns)
                               : TensorPlace{.kind = Kind::kClamped};
      if (place.kind == Kind::kInside || place.kind == Kind::kUndefined) {
        accessing_.push_back(lane);
        workgroup_->offsets()[lane] =
            place.kind == Kind::kInside ? starts_[lane] + place.index * tensor_->unit_bytes : kOutsideArray;
      }
    }
  }

  // The function runs in all lanes. Those without a block to decode repeat another lane's.
  void decode(Reg result) {
    Registers& registers = workgroup_->registers();
    const auto is_inside = [&](std::uint32_t lane) { return places_[lane].kind == Kind::kInside; };
    if (const auto example = std::ranges::find_if(lanes_, is_inside); example != lanes_.end()) {
      for (const std::uint32_t lane : workgroup_->active().list()) {
        set_arguments(lane, is_inside(lane) && std::ranges::binary_search(lanes_, lane) ? lane : *example);
      }
      workgroup_->call(tensor_->decode->routine);
    }
    for (const std::uint32_t& lane : accessing_) {
      if (is_inside(lane)) {
        registers.copy_lane(result, lane, tensor_->decode->result.first, lane);
      } else {
        workgroup_->offsets()[lane] = kOutsideArray;
        access_->lanes = {&lane, 1};
        workgroup_->load(*access_, result);
      }
    }
  }

  void set_arguments(std::uint32_t lane, std::uint32_t as_lane) {
    Registers& registers = workgroup_->registers();
    const std::vector<Slots>& parameters = tensor_->decode->parameters;
    const TensorPlace& place = places_[as_lane];
    const Region& region = *access_->region;
    const std::uint64_t buffer_address =
        region.bytes != 0 ? address_of(*workgroup_->program().dispatch, region.buffer) : 0;
    const std::uint64_t address = buffer_address + region.start + starts_[as_lane] + place.index * tensor_->unit_bytes;
    write_lane(registers, std::array{parameters[0].first, parameters[0].first + 1}.data(), ScalarType::kInt64, lane,
               {address});
    for (std::uint32_t i = 0; i < tensor_->addressing.dimensions; ++i) {
      registers.bits(parameters[1].first + i)[lane] = place.block[i];
      registers.bits(parameters[2].first + i)[lane] = place.in_block[i];
    }
  }

  void fill_skipped(Reg old, Reg result) {
    Registers& registers = workgroup_->registers();
    for (const std::uint32_t lane : accessing_.size() < lanes_.size() ? LaneList(lanes_) : LaneList()) {
      if (places_[lane].kind == Kind::kClipped) {
        registers.copy_lane(result, lane, old, lane);
      } else if (places_[lane].kind == Kind::kClamped) {
        write_lane(registers, &result, tensor_->matrix.scalar, lane, {scope_of(lane).layout.clamp_value});
      }
    }
  }

  const TensorAccess* tensor_;
  Workgroup* workgroup_;
  const Step* step_;
  Access* access_;
  std::vector<std::uint32_t> lanes_;
  std::vector<std::uint64_t> starts_;
  std::vector<TensorAddressing> scopes_;
  std::vector<TensorPlace> places_;       // By lane, for the current element.
  std::vector<std::uint32_t> accessing_;  // The lanes whose current element is neither clipped nor clamped.
};

struct OptionalOperands {
  Id view = 0;
  Id decode = 0;
};

OptionalOperands optional_operands(const Instruction& instruction) {
  constexpr auto kMemoryOperandsWithWord =
      static_cast<std::uint32_t>(spv::MemoryAccessMask::Aligned | spv::MemoryAccessMask::MakePointerAvailable |
                                 spv::MemoryAccessMask::MakePointerVisible);
  std::size_t next = 4 + std::popcount(instruction[3] & kMemoryOperandsWithWord);
  const std::uint32_t mask = instruction[next++];
  const auto take_if = [&](spv::TensorAddressingOperandsMask operand) {
    return (mask & static_cast<std::uint32_t>(operand)) != 0 ? instruction[next++] : 0;
  };
  // A function that decodes vectors may follow. It must give what the scalar one gives.
  return {.view = take_if(spv::TensorAddressingOperandsMask::TensorView),
          .decode = take_if(spv::TensorAddressingOperandsMask::DecodeFunc)};
}

TensorAddressing addressing_of(const Type& layout, const Type* view, bool is_store) {
  TensorAddressing addressing{.dimensions = layout.parameters.at(0),
                              .clamp_mode = spv::TensorClampMode{layout.parameters.at(1)}};
  if (is_store && addressing.clamp_mode != spv::TensorClampMode::Undefined) {
    addressing.clamp_mode = spv::TensorClampMode::Constant;
  }
  if (view != nullptr) {
    addressing.view_dimensions = view->parameters.at(0);
    addressing.view_has_sizes = view->parameters.at(1) != 0;
    for (std::uint32_t i = 0; i < addressing.view_dimensions; ++i) {
      addressing.permutation.at(i) = view->parameters.at(2 + i);
    }
  }
  return addressing;
}

void add_decoding(Translator& translator, Id function, TensorAccess& tensor) {
  tensor.decode = callback_for(translator, function);
  const Type& block_pointer = translator.type(translator.module().function(function).parameters.at(0)->type);
  tensor.unit_bytes = translator.type(block_pointer.pointee).bytes;
  const std::vector<Slots>& parameters = tensor.decode->parameters;
  if (parameters.at(1).count != tensor.addressing.dimensions ||
      parameters.at(2).count != tensor.addressing.dimensions) {
    throw InvalidUse(translator.module().describe(*tensor.site), "has a decode function for other dimensions");
  }
}

void translate_access(Translator& translator, const Instruction& instruction) {
  const bool is_store = instruction.opcode == Op::OpCooperativeMatrixStoreTensorNV;
  const OptionalOperands optional = optional_operands(instruction);
  const Value pointer = translator.value(instruction[0]);
  const Value object = translator.value(instruction[1]);
  const Value layout = translator.value(instruction[2]);
  const Value view = optional.view != 0 ? translator.value(optional.view) : Value();
  const Matrix matrix = Matrix::of(translator, instruction, *object.type);
  TensorAccess tensor{
      .site = &instruction,
      .matrix = matrix,
      .location = Location(translator, instruction, pointer, is_store ? Access::Kind::kWrite : Access::Kind::kRead,
                           bytes_in(matrix.scalar)),
      .is_store = is_store,
      .addressing = addressing_of(*layout.type, view.type, is_store),
      .unit_bytes = bytes_in(matrix.scalar)};
  if (optional.decode != 0 && !is_store) {
    add_decoding(translator, optional.decode, tensor);
  }
  Regs operands = pointer.regs;
  // A decode function returns numbers, and memory holds bits.
  for (const Regs& part :
       {layout.regs, view.regs, tensor.decode ? object.regs : matrix_as_bits(translator, instruction[1])}) {
    operands.insert(operands.end(), part.begin(), part.end());
  }
  const Effect run = [tensor](Workgroup& workgroup, const Step& step) {
    require_whole_scopes(workgroup, *tensor.site, tensor.matrix, step, tensor.first_matrix_operand());
    tensor.location.for_each_region(workgroup, step, [&](Access& access) {
      Transfer transfer(tensor, workgroup, step, access);
      for (std::uint32_t index = 0; index < tensor.matrix.length; ++index) {
        transfer.move_element(index);
      }
    });
  };
  Builder& builder = translator.builder();
  if (is_store) {
    builder.effect(run, operands, 0);
  } else if (tensor.decode) {
    translator.define(instruction, builder.effect_calling(tensor.decode->result, run, operands, matrix.length));
  } else {
    translator.define(instruction,
                      matrix_from_bits(builder, builder.effect(run, operands, matrix.length), matrix.scalar));
  }
}

}  // namespace

void add_tensor_loads_and_stores(InstructionSet& set) {
  set.add(Op::OpCooperativeMatrixLoadTensorNV, translate_access);
  set.add(Op::OpCooperativeMatrixStoreTensorNV, translate_access);
}

}  // namespace vkvet::reference
