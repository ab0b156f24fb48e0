#version 460
#include "common/prelude.glsl"

layout(push_constant) uniform Arguments { uint first_group; };
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

void main() { target[GROUP * LANES + LANE] = source[GROUP * LANES + LANE] + 1; }
