// What attention's shaders share. The queries of a team of heads, which share a head of k, form one list of rows, query
// by query. A workgroup takes ROWS of them through one split of the keys, a block of KEYS at a time. Scores are kept in
// units of log 2.
#include "common/prelude.glsl"

layout(constant_id = 1) const uint D = 64;  // The length of a row of q and of k.
layout(constant_id = 2) const uint ROWS = 16;
layout(constant_id = 3) const uint KEYS = 64;
layout(constant_id = 4) const uint DV = 64;       // The length of a row of v and of the result, up to D.
layout(constant_id = 5) const uint COLUMNS = 64;  // How many of those a workgroup computes: DV, or a multiple of 16.

layout(push_constant) uniform Arguments {
  uint first_group;
  uint n, kv;
  uint team_size, teams, batches;
  uint teams_sharing;  // How many teams share a head of k.
  uint splits, split_blocks;
  bool masked;
  bool surveyed;  // Whether `kinds` says what each block of the mask holds.
  bool has_sinks;
  float scale;
};

layout(binding = 0) readonly buffer MaskElements { uint16_t mask[]; };
layout(binding = 0) readonly buffer MaskVectors { uvec4 mask_vectors[]; };

const float LOG2_E = 1.44269504089;

// Vulkan lets a driver assume that there are no infinities, so a hidden key's bias becomes the lowest finite f16. A
// row's largest score starts well above that, which gives hidden keys no weight.
const uint HIDDEN = 0xfbff;
const float NO_SCORE = -32768;

// A block's kind is the union of these.
const uint SOME_VISIBLE = 1;
const uint SOME_BIASED = 2;

struct Tile {
  uint batch, team, first_row, first_column;
  uint split, first_block, end_block;
  uint first_key;   // The head's, in rows of k and v.
  uint first_kind;  // Of its row of blocks.
};

uint row_count() { return n * team_size; }

Tile locate(uint group) {
  const uint tiles = ceil_div(row_count(), ROWS);
  const uint blocks = ceil_div(kv, KEYS);
  const uint column_tiles = (DV + COLUMNS - 1) / COLUMNS;
  const uint split = group / column_tiles % splits;
  const uint unsplit = group / column_tiles / splits;
  const uint head = unsplit % (teams * batches);
  // Under a causal mask the last rows have the most to do, so they start first.
  const uint row_tile = tiles - 1 - unsplit / (teams * batches);
  Tile tile;
  tile.batch = head / teams;
  tile.team = head % teams;
  tile.first_row = row_tile * ROWS;
  tile.first_column = group % column_tiles * COLUMNS;
  tile.split = split;
  tile.first_block = split * split_blocks;
  tile.end_block = min(blocks, tile.first_block + split_blocks);
  tile.first_key = head / teams_sharing * kv;
  tile.first_kind = (tile.batch * tiles + row_tile) * blocks;
  return tile;
}

// Rows past the end repeat the last one; their results are not stored.
uint query_of(Tile tile, uint row) { return min(tile.first_row + row, row_count() - 1) / team_size; }

uint head_of(Tile tile, uint row) { return tile.team * team_size + (tile.first_row + row) % team_size; }

uint mask_row(Tile tile, uint row) { return (tile.batch * n + query_of(tile, row)) * kv; }

// The bits of a bias, for any key.
uint bias_bits(uint row_start, uint key) {
  const uint stored = masked ? min(uint(mask[row_start + min(key, kv - 1)]), HIDDEN) : 0;
  return key < kv ? stored : HIDDEN;
}

bool has_mask_vectors() { return masked && kv % 8 == 0; }

// Where the mask has vectors: eight biases as they are stored, from a multiple of 8. It does not wait for the load.
uvec4 fetch_mask_vector(uint row_start, uint key) { return mask_vectors[(row_start + min(key, kv - 8)) / 8]; }

uvec4 biases_in_vector(uvec4 words, uint key) {
  // Only the exponent of an infinity carries into the sign's bit. One less than minus infinity is HIDDEN.
  const uvec4 infinite = ((words & 0x7c007c00u) + 0x04000400u) >> 15 & 0x00010001u;
  return key < kv ? words - infinite : uvec4(HIDDEN * 0x10001);
}

uvec4 biases_one_by_one(uint row_start, uint key) {
  uvec4 words = uvec4(0);
  [[dont_unroll]] for (uint i = 0; i < 8; i += 2) {
    const uint pair = bias_bits(row_start, key + i) | bias_bits(row_start, key + i + 1) << 16;
    words = uvec4(words.yzw, pair);
  }
  return words;
}
