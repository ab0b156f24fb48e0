// A loop of nothing but multiplications. Each lane holds 128 sums, and adds x * y to each, `depth` times.
#include "common.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint depth;
};
layout(binding = 0) readonly buffer Factors { float x, y; };
layout(binding = 1) writeonly buffer Totals { float totals[]; };

// Sums start out different, so that no compiler can merge them. The lane's total is the mean of what they gained.
#define MULTIPLY(Sum, COUNT, STEP, add_product, element)                        \
  Sum sums[COUNT];                                                              \
  [[unroll]] for (uint i = 0; i < COUNT; ++i) { sums[i] = Sum(float(i)); }      \
  for (uint done = 0; done < depth; done += STEP) {                             \
    [[unroll]] for (uint i = 0; i < COUNT; ++i) { sums[i] = add_product; }      \
  }                                                                             \
  float gained = 0;                                                             \
  [[unroll]] for (uint i = 0; i < COUNT; ++i) { gained += element - float(i); } \
  totals[GROUP * LANES + LANE] = round(gained / float(COUNT));
