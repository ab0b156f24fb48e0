// One element of a, of any type, with no optional arithmetic.
#if defined(A_f16) || defined(A_f32)

layout(binding = 0) readonly buffer AElements { A a[]; };

float element_of_a(uint index) { return float(a[index]); }

#elif defined(A_bf16)

layout(binding = 0) readonly buffer AElements { uint16_t a[]; };

float element_of_a(uint index) { return uintBitsToFloat(uint(a[index]) << 16); }

#else

const uint PARTS = 4;
#include "matmul/blocks/blocks.glsl"

float element_of_a(uint index) {
  const Part part = fetch_part(0, index / 32, index % 16 / 4);
  const uint codes = index % 32 < 16 ? unsigned_bytes_of(part, 0) : unsigned_bytes_of(part, 1);
  const vec2 factors = index % 32 < 16 ? quad_factors(factors_of(part), 0) : quad_factors(factors_of(part), 1);
  return factors.x * float(int(codes >> index % 4 * 8 & 0xffu) - int(BIAS)) - factors.y;
}

#endif
