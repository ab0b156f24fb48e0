#version 460
//! WITH: portable feature
#ifdef WITH_portable
#include "numbers/table.glsl"

uint answer(uint operation, uint a, uint b, uint c) { return a + b * c; }

#else
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "common/prelude.glsl"

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Arguments {
  uint first_group, items;
  uvec2 source, target;
};

// In two halves, since 64-bit integers are another feature.
Words advanced(uvec2 address, uint words) {
  uint carry;
  const uint low = uaddCarry(address.x, 4 * words, carry);
  return Words(uvec2(low, address.y + carry));
}

void main() {
  const uint item = GROUP * LANES + LANE;
  if (item < items) {
    Words all = Words(source), own = advanced(source, 4 * item);
    const uint word = all.at[4 * item + 3] == 0 ? all.at[4 * item] + all.at[4 * item + 1] * all.at[4 * item + 2]
                                                : own.at[0] + own.at[1] * own.at[2];
    Words(target).at[2 * item] = word;
    advanced(target, 2 * item).at[1] = ~word;
  }
}
#endif
