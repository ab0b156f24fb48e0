#pragma once

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/values/bounded.hpp"

namespace vkvet::reference {

// `precision` is that of `type`.
Scalar integer_to_float(Builder& builder, Scalar x, Sign sign, ScalarType type, const Precision& precision);

// Rounds toward zero. A value out of range is open.
Scalar float_to_integer(Builder& builder, Scalar x, Sign sign, ScalarType type);

// The same bits, cut or joined into scalars of another type. The first scalar has the lowest bits.
Scalars bit_cast(Builder& builder, const Scalars& scalars, ScalarType type);

}  // namespace vkvet::reference
