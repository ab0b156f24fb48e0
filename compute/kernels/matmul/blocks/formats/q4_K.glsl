#include "matmul/blocks/k_groups.glsl"

const uint CODE_MASK = 0x0f;
const uint BLOCK_VECTORS = 9;
const uint NIBBLES_VECTOR = 1;

Part fetch_part(uint row_start, uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = group;
  const uint first = row_start / 8 * BLOCK_VECTORS + group / 8 * BLOCK_VECTORS;
  fetched.head = a_vectors[first];
  fetch_runs(fetched, 0, first + NIBBLES_VECTOR + (group & 6), part);
  return fetched;
}

Codes codes_of(Part part, uint quad) { return Codes(part.words[quad], part.group % 2 * 4); }
