// What the scalar and the vector shader share: the operation, and where in b an element of a finds its partner.
#include "common/prelude.glsl"

layout(constant_id = 1) const uint OPERATION = 0;  // add, mul, div
layout(constant_id = 2) const uint PER_LANE = 1;
layout(constant_id = 3) const uint TERMS = 0;
layout(constant_id = 4) const bool SAME_SHAPE = false;
layout(constant_id = 5) const bool FAST_DIVISION = false;

struct Divisor {
  uint value;
  uint multiplier;
};

layout(push_constant) uniform Arguments {
  uint first_group;
  uint first;  // The slice's first element, within the whole of a.
  uint count;
  Divisor terms[8];  // For each term, a's stride and b's extent.
};

layout(binding = 0) readonly buffer A { T a[]; };
layout(binding = 1) readonly buffer B { T b[]; };
layout(binding = 2) writeonly buffer C { T c[]; };

#define APPLY(x, y) (OPERATION == 0 ? (x) + (y) : OPERATION == 1 ? (x) * (y) : (x) / (y))

// Exact for dividends below 2^31.
uint divide(uint dividend, Divisor divisor) {
  if (!FAST_DIVISION) {
    return dividend / divisor.value;
  }
  uint high;
  uint low;
  umulExtended(dividend, divisor.multiplier, high, low);
  return (high + dividend) >> (findMSB(divisor.value - 1) + 1);
}

uint index_in_b(uint i) {
  if (SAME_SHAPE) {
    return i;
  }
  uint index = 0;
  uint stride = 1;
  [[unroll]] for (uint term = 0; term < TERMS; ++term) {
    const Divisor extent = terms[2 * term + 1];
    const uint coordinate = divide(first + i, terms[2 * term]);
    index += (coordinate - divide(coordinate, extent) * extent.value) * stride;
    stride *= extent.value;
  }
  return index;
}

void compute_element(uint i) { c[i] = T(APPLY(float(a[i]), float(b[index_in_b(i)]))); }
