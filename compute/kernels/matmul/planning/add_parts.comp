#version 460
// Adds up the results of a product that was split along k.
#include "common/prelude.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint count;
  uint splits;
};

layout(binding = 0) readonly buffer Parts { float parts[]; };
layout(binding = 0) readonly buffer PartQuads { vec4 part_quads[]; };
layout(binding = 1) writeonly buffer Total { float total[]; };
layout(binding = 1) writeonly buffer TotalQuads { vec4 total_quads[]; };

void main() {
  const uint quad = GROUP * LANES + LANE;
  if (count % 4 == 0 && quad < count / 4) {
    vec4 sum = vec4(0);
    for (uint part = 0; part < splits; ++part) {
      sum += part_quads[part * (count / 4) + quad];
    }
    total_quads[quad] = sum;
    return;
  }
  for (uint i = 4 * quad; i < min(4 * quad + 4, count); ++i) {
    float sum = 0;
    for (uint part = 0; part < splits; ++part) {
      sum += parts[part * count + i];
    }
    total[i] = sum;
  }
}
