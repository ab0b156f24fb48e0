// The buffers of a shader that computes attention, and its way through them.
#include "attention/attention.glsl"

layout(binding = 1) readonly buffer Kinds { uint kinds[]; };
layout(binding = 2) readonly buffer QueryQuads { vec4 q[]; };
layout(binding = 3) readonly buffer KeyVectors { uvec4 k[]; };
layout(binding = 4) readonly buffer ValueVectors { uvec4 v[]; };
// With several splits this holds the result of each, and then each of their rows' largest score and total weight.
layout(binding = 5) writeonly buffer ResultQuads { vec4 result[]; };
layout(binding = 5) writeonly buffer ResultPairs { vec2 result_pairs[]; };

uint query_row(Tile tile, uint row) {
  return (tile.batch * teams * team_size + head_of(tile, row)) * n + query_of(tile, row);
}

bool has_row(Tile tile, uint row) { return tile.first_row + row < row_count(); }

uint result_row(Tile tile, uint row) {
  return ((tile.split * batches + tile.batch) * n + query_of(tile, row)) * teams * team_size + head_of(tile, row);
}

uint weight_pair(Tile tile, uint row) {
  return splits * batches * row_count() * teams * (D / 2) + result_row(tile, row);
}

// A row that sees no key in this split has no weight, and its result is zero.
float reciprocal(float total) { return total > 0 ? 1 / total : 0; }

bool is_biased(Tile tile, uint block) {
  return surveyed ? (kinds[tile.first_kind + block] & SOME_BIASED) != 0 : masked || (block + 1) * KEYS > kv;
}

// The first block from this one on that some row sees, or the tile's end.
uint visible_block(Tile tile, uint block) {
  while (surveyed && block < tile.end_block && (kinds[tile.first_kind + block] & SOME_VISIBLE) == 0) {
    ++block;
  }
  return block;
}
