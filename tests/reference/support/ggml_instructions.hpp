#pragma once

// The 158 opcodes and 27 extended instructions in the 1,591 SPIR-V modules of ggml 1.1.1's Vulkan backend. Each must be
// in a shader whose result some test checks.

#include <set>

#include "compute/reference/instructions/instruction_set.hpp"
#include "quirks/layer/spirv.hpp"

namespace vkvet::reference {

// clang-format off
inline const std::set<Op> kGgmlMatrixOpcodes{
    Op::OpExecutionModeId,  // It comes with SPIR-V 1.6, which only these shaders need.
    Op::OpTypeCooperativeMatrixKHR, Op::OpCooperativeMatrixLoadKHR, Op::OpCooperativeMatrixStoreKHR,
    Op::OpCooperativeMatrixMulAddKHR, Op::OpCooperativeMatrixLengthKHR, Op::OpCooperativeMatrixConvertNV,
    Op::OpCooperativeMatrixReduceEXT, Op::OpCooperativeMatrixLoadTensorNV, Op::OpCooperativeMatrixStoreTensorNV,
    Op::OpCooperativeMatrixPerElementOpEXT, Op::OpTypeTensorLayoutNV, Op::OpTypeTensorViewNV,
    Op::OpCreateTensorLayoutNV, Op::OpTensorLayoutSetDimensionNV, Op::OpTensorLayoutSetStrideNV,
    Op::OpTensorLayoutSliceNV, Op::OpTensorLayoutSetClampValueNV, Op::OpCreateTensorViewNV,
    Op::OpTensorLayoutSetBlockSizeNV,};

inline const std::set<Op> kOtherGgmlOpcodes{
    Op::OpUndef, Op::OpSource, Op::OpSourceExtension, Op::OpName, Op::OpMemberName, Op::OpExtension,
    Op::OpExtInstImport, Op::OpExtInst, Op::OpMemoryModel, Op::OpEntryPoint, Op::OpExecutionMode, Op::OpCapability,
    Op::OpTypeVoid, Op::OpTypeBool, Op::OpTypeInt, Op::OpTypeFloat, Op::OpTypeVector, Op::OpTypeMatrix,
    Op::OpTypeArray, Op::OpTypeRuntimeArray, Op::OpTypeStruct, Op::OpTypePointer, Op::OpTypeFunction,
    Op::OpTypeForwardPointer, Op::OpConstantTrue, Op::OpConstantFalse, Op::OpConstant, Op::OpConstantComposite,
    Op::OpSpecConstantTrue, Op::OpSpecConstantFalse, Op::OpSpecConstant, Op::OpSpecConstantComposite,
    Op::OpSpecConstantOp, Op::OpFunction, Op::OpFunctionParameter, Op::OpFunctionEnd, Op::OpFunctionCall,
    Op::OpVariable, Op::OpLoad, Op::OpStore, Op::OpAccessChain, Op::OpDecorate, Op::OpMemberDecorate,
    Op::OpVectorExtractDynamic, Op::OpVectorShuffle, Op::OpCompositeConstruct, Op::OpCompositeExtract,
    Op::OpCompositeInsert, Op::OpConvertFToU, Op::OpConvertFToS, Op::OpConvertSToF, Op::OpConvertUToF, Op::OpUConvert,
    Op::OpSConvert, Op::OpFConvert, Op::OpConvertPtrToU, Op::OpConvertUToPtr, Op::OpBitcast, Op::OpSNegate,
    Op::OpFNegate, Op::OpIAdd, Op::OpFAdd, Op::OpISub, Op::OpFSub, Op::OpIMul, Op::OpFMul, Op::OpUDiv, Op::OpSDiv,
    Op::OpFDiv, Op::OpUMod, Op::OpSMod, Op::OpVectorTimesScalar, Op::OpMatrixTimesScalar, Op::OpDot,
    Op::OpUMulExtended, Op::OpAll, Op::OpIsNan, Op::OpIsInf, Op::OpLogicalOr, Op::OpLogicalAnd, Op::OpLogicalNot,
    Op::OpSelect, Op::OpIEqual, Op::OpINotEqual, Op::OpUGreaterThan, Op::OpSGreaterThan, Op::OpUGreaterThanEqual,
    Op::OpSGreaterThanEqual, Op::OpULessThan, Op::OpSLessThan, Op::OpULessThanEqual, Op::OpSLessThanEqual,
    Op::OpFOrdEqual, Op::OpFUnordNotEqual, Op::OpFOrdLessThan, Op::OpFOrdGreaterThan, Op::OpFOrdLessThanEqual,
    Op::OpFOrdGreaterThanEqual, Op::OpShiftRightLogical, Op::OpShiftRightArithmetic, Op::OpShiftLeftLogical,
    Op::OpBitwiseOr, Op::OpBitwiseXor, Op::OpBitwiseAnd, Op::OpNot, Op::OpBitFieldSExtract, Op::OpBitFieldUExtract,
    Op::OpBitCount, Op::OpControlBarrier, Op::OpAtomicIAdd, Op::OpPhi, Op::OpLoopMerge, Op::OpSelectionMerge,
    Op::OpLabel, Op::OpBranch, Op::OpBranchConditional, Op::OpSwitch, Op::OpReturn, Op::OpReturnValue,
    Op::OpUnreachable, Op::OpGroupNonUniformElect, Op::OpGroupNonUniformAll,
    Op::OpGroupNonUniformAny, Op::OpGroupNonUniformBallot, Op::OpGroupNonUniformBallotBitCount,
    Op::OpGroupNonUniformBallotFindLSB, Op::OpGroupNonUniformShuffle, Op::OpGroupNonUniformShuffleXor,
    Op::OpGroupNonUniformShuffleDown, Op::OpGroupNonUniformIAdd, Op::OpGroupNonUniformFAdd, Op::OpGroupNonUniformFMin,
    Op::OpGroupNonUniformFMax, Op::OpCopyLogical, Op::OpSDot, Op::OpSUDot, Op::OpReadClockKHR,
    Op::OpFDot2MixAcc32VALVE,};

inline const std::set<Glsl> kGgmlExtendedInstructions{
    Glsl::kRound, Glsl::kTrunc, Glsl::kFAbs, Glsl::kFSign, Glsl::kFloor, Glsl::kCeil, Glsl::kFract, Glsl::kSin,
    Glsl::kCos, Glsl::kTanh, Glsl::kPow, Glsl::kExp, Glsl::kLog, Glsl::kSqrt, Glsl::kInverseSqrt, Glsl::kFMin,
    Glsl::kUMin, Glsl::kSMin, Glsl::kFMax, Glsl::kUMax, Glsl::kSMax, Glsl::kFClamp, Glsl::kUClamp, Glsl::kSClamp,
    Glsl::kFma, Glsl::kUnpackHalf2x16, Glsl::kFindILsb,};
// clang-format on

// Those that the tests' shaders lack.
struct UntestedInstructions {
  std::set<Op> opcodes;
  std::set<Glsl> extended;

  void strike_off(std::span<const std::uint32_t> spirv) {
    constexpr std::size_t kNumberOperand = 3;
    layer::for_each_instruction(spirv, [&](std::uint32_t opcode, std::span<const std::uint32_t> operands) {
      opcodes.erase(Op{opcode});
      if (Op{opcode} == Op::OpExtInst) {
        extended.erase(Glsl{operands[kNumberOperand]});
      }
    });
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    std::ranges::transform(opcodes, std::back_inserter(all), opcode_name);
    std::ranges::transform(extended, std::back_inserter(all),
                           [](Glsl number) { return "GLSL.std.450 " + std::to_string(static_cast<int>(number)); });
    return all;
  }
};

}  // namespace vkvet::reference
