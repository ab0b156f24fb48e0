#version 460
// Moves 16 bytes a lane at a time, whatever the shape.
//! T: f16 f32
#include "elementwise/binary.glsl"

// The partners of one vector of a are a vector of b, one element of b, or scattered.
layout(constant_id = 6) const uint PARTNERS = 0;

layout(binding = 0) readonly buffer AVectors { uvec4 a_vectors[]; };
layout(binding = 1) readonly buffer BVectors { uvec4 b_vectors[]; };
layout(binding = 2) writeonly buffer CVectors { uvec4 c_vectors[]; };

float partner(uint i, uint offset) { return float(b[index_in_b(PARTNERS == 1 ? i : i + offset)]); }

vec4 four_partners(uint i, uint offset) {
  return vec4(partner(i, offset), partner(i, offset + 1), partner(i, offset + 2), partner(i, offset + 3));
}

#ifdef T_f16
const uint WIDTH = 8;

uvec4 gather(uint i) { return uvec4(pack_halves(four_partners(i, 0)), pack_halves(four_partners(i, 4))); }

uvec4 apply(uvec4 x, uvec4 y) {
  return uvec4(pack_halves(APPLY(unpack_halves(x.xy), unpack_halves(y.xy))),
               pack_halves(APPLY(unpack_halves(x.zw), unpack_halves(y.zw))));
}
#else
const uint WIDTH = 4;

uvec4 gather(uint i) { return floatBitsToUint(four_partners(i, 0)); }

uvec4 apply(uvec4 x, uvec4 y) { return floatBitsToUint(APPLY(uintBitsToFloat(x), uintBitsToFloat(y))); }
#endif

void main() {
  const uint vectors = count / WIDTH;
  const uint start = GROUP * PER_LANE * LANES + LANE;
  // All loads come before any store, so that they are in flight together.
  uvec4 x[PER_LANE];
  uvec4 y[PER_LANE];
  [[unroll]] for (uint step = 0; step < PER_LANE; ++step) {
    const uint v = start + step * LANES;
    if (v < vectors) {
      x[step] = a_vectors[v];
      y[step] = PARTNERS == 0 ? b_vectors[index_in_b(v * WIDTH) / WIDTH] : gather(v * WIDTH);
    }
  }
  [[unroll]] for (uint step = 0; step < PER_LANE; ++step) {
    const uint v = start + step * LANES;
    if (v < vectors) {
      c_vectors[v] = apply(x[step], y[step]);
    }
  }
  if (start < count % WIDTH) {
    compute_element(vectors * WIDTH + start);
  }
}
