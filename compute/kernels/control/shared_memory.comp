#version 460
#include "common/words.glsl"

layout(constant_id = 1) const uint WORDS = 1;
layout(push_constant) uniform Arguments { uint first_group; };

shared uint memory[WORDS];

// The workgroups write different words, and each lane reads them from the other end, where other lanes wrote.
void main() {
  for (uint i = LANE; i < WORDS; i += LANES) {
    memory[i] = source[GROUP] * (2 * i + 1) + i;
  }
  barrier();
  uint digest = 0;
  for (uint i = LANE; i < WORDS; i += LANES) {
    digest = (digest ^ digest >> 15) * 31 + memory[WORDS - 1 - i];
  }
  target[GROUP * LANES + LANE] = digest;
}
