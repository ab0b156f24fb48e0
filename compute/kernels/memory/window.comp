#version 460
//! REACH: binding address
// Copies some words.
#ifdef REACH_binding
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group, source_first, target_first, count; };
#define SOURCE source
#define TARGET target

#else
#extension GL_EXT_buffer_reference : require
#include "common/prelude.glsl"

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Arguments {
  uint first_group, source_first, target_first, count;
  Words source, target;
};
#define SOURCE source.at
#define TARGET target.at
#endif

void main() {
  for (uint i = LANE; i < count; i += LANES) {
    TARGET[target_first + i] = SOURCE[source_first + i];
  }
}
