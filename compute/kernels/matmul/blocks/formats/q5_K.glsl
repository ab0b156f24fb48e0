#include "matmul/blocks/k_groups.glsl"

const uint CODE_MASK = 0xff;
const uint BLOCK_VECTORS = 11;
const uint HIGH_BITS_VECTOR = 1;
const uint NIBBLES_VECTOR = 3;

Part fetch_part(uint row_start, uint group, uint part) {
  const uint first = start_of_block(row_start, group, BLOCK_VECTORS);
  Part fetched = fetch_nibbles(group, part, first, NIBBLES_VECTOR);
  fetch_runs(fetched, QUADS, first + HIGH_BITS_VECTOR, part);
  return fetched;
}

Codes codes_of(Part part, uint quad) {
  const uint high_bits = part.words[QUADS + quad] >> part.group % 8 & EACH_BYTE;
  const uint nibbles = part.words[quad] >> part.group % 2 * 4 & LOW_NIBBLES;
  return Codes(nibbles + 16 * high_bits, 0);
}
