#version 460
#include "common/prelude.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint vectors;
};
layout(binding = 0) readonly buffer Source { uvec4 source[]; };
layout(binding = 1) writeonly buffer Target { uvec4 target[]; };

void main() {
  const uint i = GROUP * LANES + LANE;
  if (i < vectors) {
    target[i] = source[i];
  }
}
