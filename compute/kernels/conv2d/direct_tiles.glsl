// Stages a cooperative product's tiles from the images and weights as they are given, which saves a small convolution
// the dispatch that interleaves them. Neighbouring lanes take neighbouring windows.

// The bytes of a weight, or 0 where the operands are interleaved.
layout(constant_id = 29) const uint DIRECT = 0;

layout(binding = 1) readonly buffer WeightWords { uint weight_words[]; };

float weight_at(uint index) {
  return DIRECT == 4 ? uintBitsToFloat(weight_words[index])
                     : unpackHalf2x16(weight_words[index / 2] >> index % 2 * 16).x;
}

// The row of the tile, and the vector in it.
uvec2 window_to_load(uint load) { return uvec2((load * LANES + LANE) % TILE_M, (load * LANES + LANE) / TILE_M); }

void fetch_windows(Tile tile, uint at_k, uint load) {
  const uint row = tile.a_rows + min(tile.m + window_to_load(load).x, m - 1);
  [[unroll]] for (uint i = 0; i < 4 * A_PARTS; ++i) {
    const uint column = at_k + window_to_load(load).y * 8 + i;
    const float value = window_element(row, min(column, k - 1));
    next_a[load * A_PARTS + i / 4][i % 4] = floatBitsToUint(column < tile.end_k ? value : 0);
  }
}

// Filters whose length is no multiple of 8 are fetched as floats, one at a time.
void fetch_weights(Tile tile, uint at_k, uint load) {
  const uint column = at_k + LANE % DEPTH * 8;
  const uint first = min(tile.n + row_to_load(load), n - 1) * k + column;
  if (WINDOW_X * WINDOW_Y * CHANNELS % 8 == 0) {
    [[unroll]] for (uint i = 0; i < B_PARTS; ++i) {
      next_b[load * B_PARTS + i] = column < tile.end_k ? b[first / 8 * B_PARTS + i] : uvec4(0);
    }
  } else {
    [[unroll]] for (uint i = 0; i < 4 * B_PARTS; ++i) {
      next_b[load * B_PARTS + i / 4][i % 4] = floatBitsToUint(column + i < tile.end_k ? weight_at(first + i) : 0);
    }
  }
}

// With small matrices a lane has so many loads that unrolling them would take seconds to compile.
void fetch_directly(Tile tile, uint at_k) {
  if (at_k >= tile.end_k) {
    return;
  }
  if (SHAPE_K < 16) {
    [[dont_unroll]] for (uint i = 0; i < A_LOADS; ++i) { fetch_windows(tile, at_k, i); }
    [[dont_unroll]] for (uint i = 0; i < B_LOADS; ++i) { fetch_weights(tile, at_k, i); }
  } else {
    [[unroll]] for (uint i = 0; i < A_LOADS; ++i) { fetch_windows(tile, at_k, i); }
    [[unroll]] for (uint i = 0; i < B_LOADS; ++i) { fetch_weights(tile, at_k, i); }
  }
}

void stash_window(uint load, uint stage) {
  const uvec2 place = window_to_load(load);
  if (place.y < DEPTH) {
    STASH(place.x * ROW + stage * DEPTH + place.y, next_a, A_PARTS, false, load)
  }
}
