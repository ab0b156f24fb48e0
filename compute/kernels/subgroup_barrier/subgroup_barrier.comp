#version 460
#extension GL_KHR_shader_subgroup_basic : require
#include "common/words.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint skew;
};

// All of a subgroup pass the same barriers, which is all that a barrier of that scope asks. With a skew, the first
// subgroup returns first in one workgroup, and the last does in the next.
void main() {
  const uint place = GROUP % 2 == 0 ? gl_SubgroupID : gl_NumSubgroups - 1 - gl_SubgroupID;
  for (uint passed = 0; passed <= place * skew; ++passed) {
    subgroupBarrier();
  }
  target[GROUP * LANES + LANE] = source[GROUP * LANES + LANE] + 1;
}
