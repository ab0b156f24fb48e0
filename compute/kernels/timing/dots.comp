#version 460
//! WITH: portable subgroup
// Each workgroup multiplies two rows of the input: one of the first `columns`, and any one.
#ifdef WITH_subgroup
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group, columns, row_length; };

shared int total;

void main() {
  if (LANE == 0) {
    total = 0;
  }
  barrier();
  const uint a = GROUP / columns * row_length, b = GROUP % columns * row_length;
  float sum = 0;
  for (uint i = LANE; i < row_length; i += LANES) {
    sum += uintBitsToFloat(source[a + i]) * uintBitsToFloat(source[b + i]);
  }
#ifdef WITH_subgroup
  sum = subgroupAdd(sum);
  if (subgroupElect()) {
    atomicAdd(total, int(sum));
  }
#else
  atomicAdd(total, int(sum));
#endif
  barrier();
  if (LANE == 0) {
    target[GROUP] = total;
  }
}
