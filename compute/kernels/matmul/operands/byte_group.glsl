// 32 elements of b as signed bytes, for integer products.
struct ByteGroup {
  ivec4 low, high;
  vec2 factors;     // What a byte counts for, and the sum of the bytes.
  ivec2 half_sums;  // Of the bytes in `low` and in `high`.
};

// Four values from -127 to 127, rounded to the nearest and each made 128 larger. Conversions are slow on many GPUs, so
// a value is added to a power of two in whose fraction the second byte counts in ones.
uint biased_bytes(vec4 values, float factor) {
  const float START = (1 << 15) + 128.5;
  precise const vec4 placed = fma(values, vec4(factor), vec4(START));
  const uvec4 bits = floatBitsToUint(placed);
  const uint low = bitfieldInsert(bits.y, bits.x >> 8, 0, 8);
  const uint high = bitfieldInsert(bits.w, bits.z >> 8, 0, 8);
  return bitfieldInsert(low, high, 16, 16);
}

// The sum of the signed bytes that these biased ones stand for.
int sum_of_bytes(uvec4 biased) {
  const uvec4 pairs = (biased & 0x00ff00ffu) + (biased >> 8 & 0x00ff00ffu);
  const uint pair = pairs.x + pairs.y + pairs.z + pairs.w;
  return int((pair & 0xffffu) + (pair >> 16)) - 16 * 128;
}

// Rounds to bytes of which the largest is 127, as ggml's Q8_1 does.
ByteGroup rounded_to_bytes(vec4 values[8]) {
  vec4 largest = vec4(1e-30);
  [[unroll]] for (uint i = 0; i < 8; ++i) { largest = max(largest, abs(values[i])); }
  // Rounded to the precision of an f16, which makes it exact for the check's inputs however the driver divides.
  const float quotient = max(max(largest.x, largest.y), max(largest.z, largest.w)) / 127;
  const float scale = uintBitsToFloat((floatBitsToUint(quotient) + 0x1000u) & ~0x1fffu);
  uvec4 biased[2];
  [[unroll]] for (uint i = 0; i < 8; ++i) { biased[i / 4][i % 4] = biased_bytes(values[i], 1 / scale); }
  const ivec2 sums = ivec2(sum_of_bytes(biased[0]), sum_of_bytes(biased[1]));
  return ByteGroup(ivec4(biased[0] ^ 0x80808080u), ivec4(biased[1] ^ 0x80808080u), vec2(scale, sums.x + sums.y), sums);
}
