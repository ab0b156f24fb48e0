// What attention's shaders share. The queries of a team of heads, which share a head of k, form one list of rows, query
// by query. A workgroup takes ROWS of them through one split of the keys, a block of KEYS at a time. Scores are kept in
// units of log 2.
#include "common/prelude.glsl"

layout(constant_id = 1) const uint D = 64;
layout(constant_id = 2) const uint ROWS = 16;
layout(constant_id = 3) const uint KEYS = 64;

layout(push_constant) uniform Arguments {
  uint first_group;
  uint n, kv;
  uint team_size, teams, batches;
  uint teams_sharing;  // How many teams share a head of k.
  uint splits, split_blocks;
  bool masked;
  bool surveyed;  // Whether `kinds` says what each block of the mask holds.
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
  uint batch, team, first_row;
  uint split, first_block, end_block;
  uint first_key;   // The head's, in rows of k and v.
  uint first_kind;  // Of its row of blocks.
};

uint row_count() { return n * team_size; }

Tile locate(uint group) {
  const uint tiles = ceil_div(row_count(), ROWS);
  const uint blocks = ceil_div(kv, KEYS);
  const uint split = group % splits;
  const uint head = group / splits % (teams * batches);
  // Under a causal mask the last rows have the most to do, so they start first.
  const uint tile = tiles - 1 - group / splits / (teams * batches);
  return Tile(head / teams, head % teams, tile * ROWS, split, split * split_blocks,
              min(blocks, (split + 1) * split_blocks), head / teams_sharing * kv,
              (head / teams * tiles + tile) * blocks);
}

// Rows past the end repeat the last one; their results are not stored.
uint query_of(Tile tile, uint row) { return min(tile.first_row + row, row_count() - 1) / team_size; }

uint head_of(Tile tile, uint row) { return tile.team * team_size + (tile.first_row + row) % team_size; }

uint mask_row(Tile tile, uint row) { return (tile.batch * n + query_of(tile, row)) * kv; }

// The bits of a bias, for any key.
uint bias_bits(uint row_start, uint key) {
  return key >= kv ? HIDDEN : masked ? min(uint(mask[row_start + key]), HIDDEN) : 0;
}

// The same for eight keys, from a multiple of 8.
uvec4 eight_biases(uint row_start, uint key) {
  if (masked && kv % 8 == 0 && key < kv) {
    const uvec4 words = mask_vectors[(row_start + key) / 8];
    return min(words & 0xffff, HIDDEN) | min(words >> 16, HIDDEN) << 16;
  }
  uvec4 words;
  [[unroll]] for (uint i = 0; i < 4; ++i) {
    words[i] = bias_bits(row_start, key + 2 * i) | bias_bits(row_start, key + 2 * i + 1) << 16;
  }
  return words;
}
