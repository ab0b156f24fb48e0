#pragma once

#include "compute/reference/lowering/translator.hpp"

namespace vkvet::reference {

// How each instruction is translated. Each file in this folder adds its own.
class InstructionSet {
 public:
  using Handler = std::function<void(Translator&, const Instruction&)>;
  // Gives one component of the result from the same component of each operand.
  using ComponentHandler = std::function<Scalar(Translator&, const Instruction&, const Scalars&)>;

  // The instructions of GLSL.std.450 that the reference has, with their numbers there.
  enum class Glsl : std::uint32_t {  // NOLINT(readability-enum-initial-value): a number follows each gap.
    // clang-format off
    kRound = 1, kRoundEven, kTrunc, kFAbs, kSAbs, kFSign, kSSign, kFloor, kCeil, kFract, kRadians, kDegrees,
    kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh, kAtan2,
    kPow, kExp, kLog, kExp2, kLog2, kSqrt, kInverseSqrt,
    kDeterminant = 33,
    kModfStruct = 36, kFMin, kUMin, kSMin, kFMax, kUMax, kSMax, kFClamp, kUClamp, kSClamp, kFMix,
    kStep = 48, kSmoothStep, kFma,
    kFrexpStruct = 52, kLdexp, kPackSnorm4x8, kPackUnorm4x8, kPackSnorm2x16, kPackUnorm2x16, kPackHalf2x16,
    kPackDouble2x32, kUnpackSnorm2x16, kUnpackUnorm2x16, kUnpackHalf2x16, kUnpackSnorm4x8, kUnpackUnorm4x8,
    kUnpackDouble2x32, kLength, kDistance, kCross, kNormalize, kFaceForward, kReflect, kRefract,
    kFindILsb, kFindSMsb, kFindUMsb,
    kNMin = 79, kNMax, kNClamp,
    // clang-format on
  };

  void add(Op opcode, Handler handler) { core_[opcode] = std::move(handler); }
  // The handler sees an instruction whose operands start with the first argument.
  void add(Glsl number, Handler handler) { glsl_[number] = std::move(handler); }

  template <class Name>
  void add_componentwise(Name name, ComponentHandler component) {
    add(name, componentwise(std::move(component)));
  }

  // Throws Undecided for an instruction that has no handler.
  void translate(Translator& translator, const Instruction& instruction) const;

 private:
  static Handler componentwise(ComponentHandler component);
  void translate_extended(Translator& translator, const Instruction& instruction) const;

  std::unordered_map<Op, Handler> core_;
  std::unordered_map<Glsl, Handler> glsl_;
};

using Glsl = InstructionSet::Glsl;

const InstructionSet& instruction_set();

// A copy of the instruction without its first operands, of which `ids` are ids.
Instruction without_first(const Instruction& instruction, std::size_t operands, std::size_t ids);

void add_declarations(InstructionSet& set);
void add_composites(InstructionSet& set);
void add_barriers(InstructionSet& set);
void add_subgroup_arithmetic(InstructionSet& set);
void add_subgroup_exchanges(InstructionSet& set);
void add_subgroup_votes(InstructionSet& set);

void add_integer_arithmetic(InstructionSet& set);
void add_integer_comparisons(InstructionSet& set);
void add_bit_operations(InstructionSet& set);
void add_integer_dot_products(InstructionSet& set);
void add_float_arithmetic(InstructionSet& set);
void add_float_comparisons(InstructionSet& set);
void add_elementary_functions(InstructionSet& set);
void add_linear_algebra(InstructionSet& set);
void add_conversions(InstructionSet& set);
void add_packing(InstructionSet& set);

void add_variables(InstructionSet& set);
void add_access_chains(InstructionSet& set);
void add_loads_and_stores(InstructionSet& set);
void add_atomics(InstructionSet& set);

void add_matrix_loads_and_stores(InstructionSet& set);
void add_matrix_multiplication(InstructionSet& set);
void add_matrix_functions(InstructionSet& set);
void add_tensor_addressing(InstructionSet& set);
void add_tensor_loads_and_stores(InstructionSet& set);

}  // namespace vkvet::reference
