// Changes the width of a float, or the form of its doubt.

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/machine/memory.hpp"

namespace vkvet::reference {
namespace {

// `change` maps a word to a word.
template <class Change>
Reg map_words(Builder& builder, Reg operand, Change change, bool keeps_exact_words = false) {
  const Compute map = vector_step([change, keeps_exact_words](Registers& registers, const Step& step) {
    if (keeps_exact_words && !registers.is_doubtful(step.in[0])) {
      registers.copy(step.out[0], step.in[0]);
      return;
    }
    const Doubt any =
        lane_loop(registers.width(), [=, bits = registers.bits(step.in[0]), doubts = registers.doubts(step.in[0]),
                                      new_bits = registers.bits(step.out[0]),
                                      new_doubts = registers.new_doubts(step.out[0])](std::size_t lane) {
          const Word changed = change(Word{bits[lane], doubts[lane]});
          new_bits[lane] = changed.bits;
          new_doubts[lane] = changed.doubt;
          return changed.doubt;
        });
    registers.set_doubtful(step.out[0], any != kExact);
  });
  return builder.compute(map, {operand}, 1).front();
}

constexpr Doubt with_bound(Doubt before, float bound) { return is_bounded(before) ? doubt_of(bound) : before; }

constexpr CodeFormat code_format(ScalarType type) {
  return type == ScalarType::kF16 ? CodeFormat::kF16 : CodeFormat::kBF16;
}

}  // namespace

Scalar widened(Builder& builder, Scalar x, float flushed_below) {
  if (bits_in(x.type) != 16) {
    return x;
  }
  const auto widen = [is_f16 = x.type == ScalarType::kF16, flushed_below](Word half) {
    const float value = is_f16 ? from_f16(half.bits) : from_bf16(half.bits);
    const float flushed = magnitude(value) < flushed_below ? magnitude(value) : 0;
    return Word{std::bit_cast<std::uint32_t>(value), with_bound(half.doubt, bound_of(half.doubt) + flushed)};
  };
  return {ScalarType::kF32, map_words(builder, x.low, widen)};
}

Scalar narrowed(Builder& builder, Scalar x, ScalarType type, const Precision& precision, bool is_accounted) {
  const auto narrow = [is_f16 = type == ScalarType::kF16, precision, is_accounted](Word single) {
    const auto value = std::bit_cast<float>(single.bits);
    const std::uint32_t half = is_f16 ? to_f16(value) : to_bf16(value);
    const float result = is_f16 ? from_f16(half) : from_bf16(half);
    const Rounding how{.carried = bound_of(single.doubt),
                       .scale = magnitude(value),
                       .is_exact = result == value || (precision.rounds_to_even && result != 0),
                       .has_infinite_operand = is_infinite(value)};
    const bool keeps_bound = is_accounted && single.doubt != kExact;
    // Whatever the rounding mode, a compiler may leave the rounding out where the value is widened again, as Mesa does.
    const float left_out = precision.keeps_order ? 0 : magnitude(result - value);
    const float bound = rounded(result, how, precision).bound;
    return Word{half, keeps_bound ? single.doubt : with_bound(single.doubt, left_out > bound ? left_out : bound)};
  };
  return {type, map_words(builder, x.low, narrow)};
}

Scalar relaxed(Builder& builder, Scalar x) {
  const auto relax = [](Word single) {
    const auto value = std::bit_cast<float>(single.bits);
    const Rounding how{.carried = bound_of(single.doubt),
                       .scale = magnitude(value),
                       .is_exact = from_f16(to_f16(value)) == value,
                       .has_infinite_operand = is_infinite(value)};
    return Word{single.bits, with_bound(single.doubt, rounded(value, how, Precision::of(ScalarType::kF16)).bound)};
  };
  return {x.type, map_words(builder, x.low, relax)};
}

Scalar as_bits(Builder& builder, Scalar x) {
  if (!is_float(x.type)) {
    return x;
  }
  const ScalarType type = integer_type(bits_in(x.type));
  if (type == ScalarType::kInt16) {
    return {type, map_words(builder, x.low, [format = code_format(x.type)](Word half) {
              return Word{half.bits, half_to_bit_form(half.doubt, format)};
            })};
  }
  const bool is_single = type == ScalarType::kInt32;
  const Reg top = map_words(builder, is_single ? x.low : x.high, [is_single](Word word) {
    return Word{word.bits, is_single || word.doubt != kExact ? f32_to_bit_form(word.doubt) : kExact};
  });
  if (is_single) {
    return {type, top};
  }
  const Reg low = map_words(builder, x.low, [](Word word) {
    return Word{word.bits, word.doubt != kExact && !is_undefined(word.doubt) ? kLowWordOfF64 : word.doubt};
  });
  return {type, low, top};
}

Scalar from_bits(Builder& builder, Scalar bits, ScalarType type) {
  if (!is_float(type)) {
    return {type, bits.low, bits.high};
  }
  if (bits_in(type) == 16) {
    const auto of_half = [format = code_format(type)](Word half) {
      return Word{half.bits, half_to_number_form(half.doubt, format)};
    };
    return {type, map_words(builder, bits.low, of_half, /*keeps_exact_words=*/true)};
  }
  const auto of_word = [](Word word) { return Word{word.bits, f32_to_number_form(word.doubt)}; };
  const Reg top = map_words(builder, is_64_bit(type) ? bits.high : bits.low, of_word, /*keeps_exact_words=*/true);
  if (!is_64_bit(type)) {
    return {type, top};
  }
  // The high word has the bound. The low one need only say that there is one.
  const Reg low = map_words(builder, bits.low, [](Word word) {
    constexpr Doubt kLeastBound = 1;
    return Word{word.bits, word.doubt == kLowWordOfF64 ? kLeastBound : spread(word.doubt)};
  });
  return {type, low, top};
}

}  // namespace vkvet::reference
