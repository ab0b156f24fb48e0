// The buffers of a kernel that turns words into words: see known_answers.hpp.
#include "common/prelude.glsl"

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
