// Gives each invocation an item of a table (table.hpp), and seals its answer. The shader defines answer().
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group, items; };

uint answer(uint operation, uint a, uint b, uint c);

void main() {
  const uint item = GROUP * LANES + LANE;
  if (item < items) {
    const uint word = answer(source[4 * item + 3], source[4 * item], source[4 * item + 1], source[4 * item + 2]);
    target[2 * item] = word;
    target[2 * item + 1] = ~word;
  }
}
