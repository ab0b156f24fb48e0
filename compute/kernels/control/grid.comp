#version 460
#include "common/words.glsl"

// The counts are given, so that no answer of the driver's can send a write out of range.
layout(push_constant) uniform Arguments { uint first_group, x, y, z; };

void main() {
  const uvec3 id = gl_WorkGroupID, counts = gl_NumWorkGroups;
  if (all(lessThan(id, uvec3(x, y, z)))) {
    const uint index = id.x + x * (id.y + y * id.z);
    target[index] = source[0] + index + 3 * counts.x + 5 * counts.y + 7 * counts.z;
  }
}
