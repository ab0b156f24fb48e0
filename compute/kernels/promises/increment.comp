#version 460
// Each word of the target becomes that of the source plus one. It has no bounds check: dispatch it for whole bindings.
#include "common/prelude.glsl"

layout(push_constant) uniform Arguments { uint first_group; };
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

void main() {
  const uint index = GROUP * LANES + LANE;
  target[index] = source[index] + 1;
}
