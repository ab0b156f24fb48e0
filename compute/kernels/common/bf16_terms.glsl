// Splits an f32 into a sum of bf16 terms, so that matrices of bf16 can multiply it without narrowing it.
//
// Two terms are within 2^-17 of it, and three are exact. An f16 is exactly two. bf16 has the exponents of f32, so this
// holds over the whole range with no scaling, down to what a driver may flush: 2^-126.

const float LARGEST_BF16 = 3.38953139e38;

// Vulkan lets a conversion truncate, so this adds half a unit and truncates. `value` is at most LARGEST_BF16.
vec2 nearest_bf16(vec2 value) {
  const vec2 power = uintBitsToFloat(floatBitsToUint(value) & 0xff800000u);
  return uintBitsToFloat(floatBitsToUint(fma(power, vec2(1.0 / 256), value)) & 0xffff0000u);
}

// Returns the next term, and leaves what remains. Only the first term of a value of any size needs `may_be_huge`.
vec2 take_term(inout vec2 rest, bool may_be_huge) {
  const vec2 term = nearest_bf16(may_be_huge ? clamp(rest, -LARGEST_BF16, LARGEST_BF16) : rest);
  precise const vec2 remainder = rest - term;
  rest = remainder;
  return term;
}

// The upper halves of two floats.
uint pack_terms(vec2 terms) { return bitfieldInsert(floatBitsToUint(terms.y), floatBitsToUint(terms.x) >> 16, 0, 16); }

// Eight values that are being split.
struct Remainders {
  vec2 pairs[4];
};

Remainders from_halves(uvec4 words) {
  return Remainders(
      vec2[](unpackHalf2x16(words.x), unpackHalf2x16(words.y), unpackHalf2x16(words.z), unpackHalf2x16(words.w)));
}

Remainders from_floats(vec4 low, vec4 high) { return Remainders(vec2[](low.xy, low.zw, high.xy, high.zw)); }

// The next term of each, packed.
uvec4 take_terms(inout Remainders rest, bool may_be_huge) {
  uvec4 words;
  [[unroll]] for (uint i = 0; i < 4; ++i) { words[i] = pack_terms(take_term(rest.pairs[i], may_be_huge)); }
  return words;
}

// The same where what remains is known to fit one term.
uvec4 last_terms(Remainders rest) {
  return uvec4(pack_terms(rest.pairs[0]), pack_terms(rest.pairs[1]), pack_terms(rest.pairs[2]),
               pack_terms(rest.pairs[3]));
}
