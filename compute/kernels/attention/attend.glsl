// The buffers of a shader that computes attention, and its way through them.
#include "attention/attention.glsl"

layout(binding = 1) readonly buffer Kinds { uint kinds[]; };
layout(binding = 2) readonly buffer QueryQuads { vec4 q[]; };
layout(binding = 3) readonly buffer KeyVectors { uvec4 k[]; };
layout(binding = 4) readonly buffer ValueVectors { uvec4 v[]; };
// With several splits this holds the result of each, and then each of their rows' largest score and total weight.
layout(binding = 5) writeonly buffer ResultQuads { vec4 result[]; };
layout(binding = 5) writeonly buffer ResultPairs { vec2 result_pairs[]; };
layout(binding = 6) readonly buffer Sinks { float sinks[]; };

uint query_row(Tile tile, uint row) {
  return (tile.batch * teams * team_size + head_of(tile, row)) * n + query_of(tile, row);
}

bool has_row(Tile tile, uint row) { return tile.first_row + row < row_count(); }

uint result_row(Tile tile, uint row) {
  return ((tile.split * batches + tile.batch) * n + query_of(tile, row)) * teams * team_size + head_of(tile, row);
}

uint weight_pair(Tile tile, uint row) {
  return splits * batches * row_count() * teams * (DV / 2) + result_row(tile, row);
}

// A sink is a score without a value. The first split starts as if it had seen it: with that top and a total of 1.
bool starts_with_sink(Tile tile) { return has_sinks && tile.split == 0; }
float sink_of(Tile tile, uint row) { return sinks[head_of(tile, row)] * LOG2_E; }

// A row that sees no key in this split has no weight, and its result is zero.
float reciprocal(float total) { return total > 0 ? 1 / total : 0; }

// Past the tile's end, that of its last block.
uint kind_of(Tile tile, uint block) {
  if (surveyed) {
    return kinds[tile.first_kind + min(block, tile.end_block - 1)];
  }
  return masked || (block + 1) * KEYS > kv ? SOME_VISIBLE | SOME_BIASED : SOME_VISIBLE;
}

bool is_biased(Tile tile, uint block) { return (kind_of(tile, block) & SOME_BIASED) != 0; }

// The first block from this one on that some row sees, or the tile's end.
uint visible_block(Tile tile, uint block) {
  while (surveyed && block < tile.end_block && (kinds[tile.first_kind + block] & SOME_VISIBLE) == 0) {
    ++block;
  }
  return block;
}
