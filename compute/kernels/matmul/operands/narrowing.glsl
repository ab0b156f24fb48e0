// Rounds floats to the 16 bits of a cooperative product's operands: bf16 where TO_bf16 is defined, and otherwise f16.

uvec2 narrowed(vec4 values) {
#ifdef TO_bf16
  const uvec4 bits = floatBitsToUint(values);
  const uvec4 nearest = (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
  return nearest.xz | nearest.yw << 16;
#else
  return pack_halves(values);
#endif
}

// Eight floats, given by their bits.
uvec4 narrowed(uvec4 low, uvec4 high) { return uvec4(narrowed(uintBitsToFloat(low)), narrowed(uintBitsToFloat(high))); }
