#pragma once

// Emits operations on floats. Those of 16 bits are widened, computed as f32 with their own precision, and narrowed.

#include "compute/reference/instructions/arithmetic/lane_value.hpp"

namespace vkvet::reference {

// The f32 that equals an f16 or a bf16. Values under `flushed_below` may become zero. Other types are returned as is.
Scalar widened(Builder& builder, Scalar x, float flushed_below = 0);

// An f32 as an f16 or a bf16. With `is_accounted` an inexact value's bound allows for this rounding already.
Scalar narrowed(Builder& builder, Scalar x, ScalarType type, const Precision& precision, bool is_accounted);

// An f32 that RelaxedPrecision lets a device hold as an f16.
Scalar relaxed(Builder& builder, Scalar x);

// The same bits as the integer or the float of that size. Only the form of the doubt changes.
Scalar as_bits(Builder& builder, Scalar x);
Scalar from_bits(Builder& builder, Scalar bits, ScalarType type);

// Arithmetic in one type and precision.
class FloatMath {
 public:
  FloatMath(Builder& builder, ScalarType type, const Precision& precision)
      : builder_(&builder), type_(type), precision_(precision) {}

  Builder& builder() const { return *builder_; }
  const Precision& precision() const { return precision_; }

  Scalar constant(double value) const;
  Scalar add(Scalar a, Scalar b) const;
  Scalar subtract(Scalar a, Scalar b) const { return add(a, negate(b)); }
  Scalar multiply(Scalar a, Scalar b) const;
  Scalar multiply_add(Scalar a, Scalar b, Scalar c) const;
  Scalar divide(Scalar a, Scalar b) const;
  Scalar min(Scalar a, Scalar b) const;
  Scalar max(Scalar a, Scalar b) const;
  Scalar clamp(Scalar x, Scalar least, Scalar most) const { return min(max(x, least), most); }
  Scalar exponential(Scalar x, double log2_of_base) const;
  Scalar less(Scalar a, Scalar b) const;
  Scalar negate(Scalar x) const;
  Scalar absolute(Scalar x) const;
  Scalar dot(std::span<const Scalar> a, std::span<const Scalar> b) const;

  // `round` must not decrease anywhere, as floor and sign do not. Where a bound spans a step, the result's does too.
  Scalar stepped(Scalar x, double (*round)(double)) const;
  // A device may round a half in either direction.
  Scalar nearest_whole(Scalar x) const;

  // For functions that are computed one lane at a time. The result's bound must cover its own rounding.
  using Function = std::function<Bounded<double>(Bounded<double>, Bounded<double>, const Precision&)>;
  Scalar apply(Scalar a, Scalar b, Function function) const;

 private:
  template <std::size_t kOperands, class Operation>
  Scalar vector_operation(const std::array<Scalar, kOperands>& operands, Operation operation) const;
  Scalar with_sign_bit(Scalar x, std::uint32_t kept, std::uint32_t flipped) const;

  Builder* builder_;
  ScalarType type_;
  Precision precision_;
};

class Translator;

// For the type of the instruction's result.
FloatMath float_math(Translator& translator, const Instruction& instruction);

// These are with the other elementary functions.
Scalar square_root(const FloatMath& math, Scalar x);
Scalar inverse_square_root(const FloatMath& math, Scalar x);

}  // namespace vkvet::reference
