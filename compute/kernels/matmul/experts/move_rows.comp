#version 460
// Gathers rows of f32 into the order of their experts, or scatters them back.
//! WAY: gather scatter
#include "matmul/operands/rows.glsl"

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 0) readonly buffer SourceQuads { uvec4 source_quads[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(binding = 1) writeonly buffer TargetQuads { uvec4 target_quads[]; };

void main() {
  const uint sorted = GROUP * LANES + LANE;
  uint unsorted;
  if (!find_piece(sorted, k % 4 == 0 ? k / 4 : k, unsorted)) {
    return;
  }
#ifdef WAY_gather
  const uint from = unsorted, to = sorted;
#else
  const uint from = sorted, to = unsorted;
#endif
  if (k % 4 == 0) {
    target_quads[to] = source_quads[from];
  } else {
    target[to] = source[from];
  }
}
