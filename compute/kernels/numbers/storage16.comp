#version 460
//! WITH: portable feature
#ifdef WITH_portable
#include "numbers/table.glsl"

uint answer(uint operation, uint a, uint b, uint c) {
  switch (operation) {
    case 0:
      return a << 16 | a >> 16;
    case 1:
      return floatBitsToUint(unpackHalf2x16(c >> 16).x);
    default:
      return b & 0xffff0000 | packHalf2x16(vec2(uintBitsToFloat(a), 0));
  }
}

#else
#include "common/prelude.glsl"

layout(push_constant) uniform Arguments { uint first_group; };
layout(binding = 0) readonly buffer Source { uint16_t source[]; };
layout(binding = 0) readonly buffer SourceFloats { f16 source_floats[]; };
layout(binding = 1) writeonly buffer Target { uint16_t target[]; };
layout(binding = 1) writeonly buffer TargetFloats { f16 target_floats[]; };

uint word_at(uint index) { return uint(source[2 * index]) | uint(source[2 * index + 1]) << 16; }

uint answer(uint operation, uint item) {
  switch (operation) {
    case 0:
      return uint(source[8 * item]) << 16 | uint(source[8 * item + 1]);
    case 1:
      return floatBitsToUint(float(source_floats[8 * item + 5]));
    default:
      return word_at(4 * item + 1);
  }
}

// Four lanes each write a quarter of an element, so a store that rewrites its whole word loses a neighbour's half.
// The items fill whole workgroups.
void main() {
  for (uint quarter = 0; quarter < 4; ++quarter) {
    const uint item = (GROUP * LANES + LANE) ^ quarter;
    const uint operation = word_at(4 * item + 3);
    const uint word = quarter < 2 ? answer(operation, item) : ~answer(operation, item);
    if (operation == 2 && quarter == 0) {
      target_floats[4 * item] = f16(uintBitsToFloat(word_at(4 * item)));
    } else {
      target[4 * item + quarter] = uint16_t(word >> quarter % 2 * 16);
    }
  }
}
#endif
