#version 460
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group; };

const uint SUMMED = 32;

shared uint posted[LANES];
shared uint terms[SUMMED];
shared uint sums[SUMMED];

// The first lanes each add up the words before their own, and every lane then takes one of those sums. A compiler may
// turn that loop into 32 nested branches, whose stack leaves room for few lanes at a barrier.
void main() {
  const uint first = GROUP * LANES;
  posted[LANE] = source[first + LANE];
  if (LANE < SUMMED) {
    terms[LANE] = posted[LANE];
  }
  barrier();
  for (uint own = LANE; own < SUMMED; own += LANES) {
    uint sum = 0;
    for (uint earlier = 0; earlier < own; ++earlier) {
      sum += terms[earlier];
    }
    sums[own] = sum;
  }
  barrier();
  target[first + LANE] = sums[LANE % SUMMED] + posted[LANES - 1 - LANE];
}
