// What the product's shaders share: their arguments, and which tile a workgroup computes.
// a has m rows of k, b has n rows of k, and c has n rows of m.
#include "common/prelude.glsl"

layout(constant_id = 1) const uint TILE_M = 64;
layout(constant_id = 2) const uint TILE_N = 64;
layout(constant_id = 3) const uint TILE_K = 16;

layout(push_constant) uniform Arguments {
  uint first_group;
  uint m, n, k;
  uint batches;
  uint split_k;  // How much of k one workgroup sums. Each part of k writes a c of its own.
  uint c_stride;
  uint c_start;
  // In an expert-indexed product: how many experts this a holds, and from which on. Otherwise 0 and 0.
  uint experts, first_expert;
  uint repeats;  // How many batches share a b.
};

layout(constant_id = 15) const bool EXPERT_INDEXED = false;

layout(binding = 3) readonly buffer Experts { uint expert_of_batch[]; };

struct Tile {
  uint m, n;               // Its first row of a and of b.
  uint first_k, end_k;     // Its part of k.
  uint a_rows, b_rows, c;  // Where its batch starts: in rows of a and b, and in elements of c.
};

Tile locate(uint group) {
  const uint tiles_m = ceil_div(m, TILE_M);
  const uint tiles_n = ceil_div(n, TILE_N);
  // A small product would feel the divisions below.
  if (!EXPERT_INDEXED && tiles_n == 1 && group < tiles_m) {
    return Tile(group * TILE_M, 0, 0, min(k, split_k), 0, 0, c_start);
  }
  const uint layer = group / (tiles_m * tiles_n);
  const uint batch = layer % batches;
  // Workgroups that run together take a band of tiles, and so share both operands in the cache.
  const uint BAND = 8;
  const uint index = group % (tiles_m * tiles_n);
  const uint band = index / (BAND * tiles_m) * BAND;
  const uint height = min(BAND, tiles_n - band);
  const uint within = index - band * tiles_m;
  const uint first_k = layer / batches * split_k;
  Tile tile = Tile(within / height * TILE_M, (band + within % height) * TILE_N, first_k, min(k, first_k + split_k),
                   batch * m, batch / repeats * n, c_start + layer * n * c_stride);
  if (EXPERT_INDEXED) {
    const uint expert = expert_of_batch[batch] - first_expert;
    tile.a_rows = min(expert, experts - 1) * m;
    // A batch that is empty, or whose expert is in another a, gets a tile with nothing to sum or to store.
    if (expert >= experts) {
      tile.m = tiles_m * TILE_M;
      tile.end_k = first_k;
    }
  }
  return tile;
}
