// A loop of nothing but multiplications. Each lane holds 128 sums, adds x * y to each `depth` times, and stores the
// mean of what they gained. The sums start out different and all are used, so that no compiler can merge or drop any.
#include "common/prelude.glsl"

// With few registers, a lane holds so many times fewer sums, and adds to each so many times as often.
layout(constant_id = 5) const uint PASSES = 1;

layout(push_constant) uniform Arguments {
  uint first_group;
  uint depth;
};
layout(binding = 0) readonly buffer Factors { float x, y; };
layout(binding = 1) writeonly buffer Totals { float totals[]; };

// `total` is of `count` sums that started at 0, 1, 2 and so on.
void store_gain(float total, uint count) {
  totals[GROUP * LANES + LANE] = round((total - count * (count - 1) / 2) / (count * PASSES));
}
