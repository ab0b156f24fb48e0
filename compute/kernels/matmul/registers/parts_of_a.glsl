// Which elements of a row of a a lane decodes, in a tile: one Part, with a quad for each step.
#define F16_ARITHMETIC
const uint PARTS = (PAIRED ? 256 : 128) / TILE_K;
#include "matmul/blocks/blocks.glsl"
#include "matmul/blocks/siblings.glsl"

// Where in the tile the quad lies that one of a row's four lanes has in this step.
uint quad_start(uint quarter, uint step) {
  const uint group = sibling_of(first_sibling(quarter / PARTS), step / QUADS);
  return group * 32 + place_of(quarter % PARTS, step % QUADS) * 4;
}

// Past the end of k it repeats the last group, which meets zeros in b.
Part fetch_own_part(uint row, uint at_k, uint end_k) {
  const uint group = min(at_k / 32 + first_sibling(QUARTER / PARTS), (max(end_k, 32) - 1) / 32);
  return fetch_part(row * (k / 32), group, QUARTER % PARTS);
}

f16vec2 pair_in_step(Part part, uint step, uint which) {
  return pair_of(sibling_of(part, step / QUADS), step % QUADS, which);
}

// The same two pairs, of a quad of b.
uvec2 pairs_like_a(vec4 quad) { return pack_halves(quad.xzyw); }

uvec2 pairs_like_a(uvec2 halves) {
  return uvec2((halves.x & 0xffffu) | halves.y << 16, halves.x >> 16 | (halves.y & 0xffff0000u));
}
