#pragma once

// Scalars of any type, one lane at a time. This is for instructions that are rare or that mix lanes; the common ones
// have vector loops.

#include "compute/reference/lowering/builder.hpp"
#include "compute/reference/lowering/value.hpp"
#include "compute/reference/values/bounded.hpp"

namespace vkvet::reference {

struct LaneValue {
  std::uint64_t bits = 0;
  Doubt doubt = kExact;  // In number form for a float, and spread for any other type.
};

// `regs` points at the scalar's one or two registers.
LaneValue read_lane(const Registers& registers, const Reg* regs, ScalarType type, std::uint32_t lane);
void write_lane(Registers& registers, const Reg* regs, ScalarType type, std::uint32_t lane, LaneValue value);

// Of a float. An open or undefined value has no bound.
Bounded<double> as_number(LaneValue value, ScalarType type);

// The bound must cover rounding to the type. `operands` is the worst of their doubts, which stands if it is no bound.
LaneValue from_number(Bounded<double> number, ScalarType type, Doubt operands);

using LaneFunction = std::function<LaneValue(std::span<const LaneValue>)>;
Scalar lane_operation(Builder& builder, const Scalars& operands, ScalarType result, LaneFunction function);

// What atomics and subgroup reductions do with two values. The type says whether they are floats.
enum class Combination { kAdd, kMultiply, kMin, kMax, kSignedMin, kSignedMax, kAnd, kOr, kXor };

LaneValue combine(Combination how, ScalarType type, const Precision& precision, LaneValue a, LaneValue b);
LaneValue identity_of(Combination how, ScalarType type);

}  // namespace vkvet::reference
