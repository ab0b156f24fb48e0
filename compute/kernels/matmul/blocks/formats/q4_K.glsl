#include "matmul/blocks/k_groups.glsl"

const uint CODE_MASK = 0x0f;
const uint BLOCK_VECTORS = 9;
const uint NIBBLES_VECTOR = 1;

Part fetch_part(uint row_start, uint group, uint part) {
  return fetch_nibbles(group, part, start_of_block(row_start, group, BLOCK_VECTORS), NIBBLES_VECTOR);
}

Codes codes_of(Part part, uint quad) { return Codes(part.words[quad], part.group % 2 * 4); }
