#version 460
// Averages the results of the splits of the keys, each by its weight. SLICES lanes share four elements.
#include "common/prelude.glsl"

layout(constant_id = 1) const uint SLICES = 1;

layout(push_constant) uniform Arguments {
  uint first_group;
  uint rows;
  uint row_quads;
  uint splits;
};

layout(binding = 0) readonly buffer PartQuads { vec4 parts[]; };
layout(binding = 0) readonly buffer PartPairs { vec2 part_pairs[]; };
layout(binding = 1) writeonly buffer Result { vec4 result[]; };

// A sum of values and the total of their weights, both in units of exp2(top).
struct Mean {
  vec4 sum;
  float top;
  float total;
};

const uint QUADS = LANES / SLICES;
const uint AT_ONCE = 4;

shared vec4 sums[LANES];
shared vec2 weights[LANES];

Mean merged(Mean a, Mean b) {
  const float top = max(a.top, b.top);
  const vec2 factors = exp2(vec2(a.top, b.top) - top);
  return Mean(a.sum * factors.x + b.sum * factors.y, top, a.total * factors.x + b.total * factors.y);
}

void main() {
  const uint quads = rows * row_quads;
  const uint quad = min(GROUP * QUADS + LANE % QUADS, quads - 1);
  Mean mean = Mean(vec4(0), -32768, 0);
  for (uint first = LANE / QUADS; first < splits; first += AT_ONCE * SLICES) {
    [[unroll]] for (uint i = 0; i < AT_ONCE; ++i) {
      const uint split = min(first + i * SLICES, splits - 1);
      const vec2 pair = part_pairs[splits * quads * 2 + split * rows + quad / row_quads];
      const float total = first + i * SLICES < splits ? pair.y : 0;
      mean = merged(mean, Mean(parts[split * quads + quad] * total, pair.x, total));
    }
  }
  if (SLICES > 1) {
    sums[LANE] = mean.sum;
    weights[LANE] = vec2(mean.top, mean.total);
    barrier();
  }
  if (LANE < QUADS && GROUP * QUADS + LANE < quads) {
    [[unroll]] for (uint slice = 1; slice < SLICES; ++slice) {
      const uint other = slice * QUADS + LANE;
      mean = merged(mean, Mean(sums[other], weights[other].x, weights[other].y));
    }
    result[quad] = mean.total > 0 ? mean.sum / mean.total : vec4(0);
  }
}
