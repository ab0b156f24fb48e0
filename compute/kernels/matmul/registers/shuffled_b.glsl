// Stages b with k in the order in which the lanes hold a. fetch_b() loads a step's tile into registers, and stash_b()
// moves it on to shared memory.
//
// A lane moves a piece of a row at a time: a vector for each quarter, which is one step of f32 or two of f16.

const uint PIECE_STEPS = 2 / B_PARTS;
const uint ROW_PIECES = STEPS / PIECE_STEPS;
const uint PIECES = TILE_N * ROW_PIECES;
const uint B_LOADS = (PIECES + LANES - 1) / LANES;

uvec4 next_b[B_LOADS][4];

// A piece's row, and its first step. Neighbouring lanes take different rows, and so write to different banks.
uvec2 place_of_piece(uint piece) {
  const uint TOGETHER = 2 * PIECE_STEPS;
  const uint row = piece / (TOGETHER * ROW_PIECES) * TOGETHER + piece % TOGETHER;
  return uvec2(row, piece / TOGETHER % ROW_PIECES * PIECE_STEPS);
}

void fetch_b(Tile tile, uint at_k) {
  const uint PER_VECTOR = 8 / B_PARTS;
  [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
    const uvec2 place = place_of_piece(i * LANES + LANE);
    const bool has_row = place.x < TILE_N && tile.n + place.x < n;
    const uint row_start = (tile.b_rows + tile.n + place.x) * (k / PER_VECTOR);
    [[unroll]] for (uint quarter = 0; quarter < 4; ++quarter) {
      const uint column = at_k + quad_start(quarter, place.y);
      next_b[i][quarter] = has_row && column < tile.end_k ? b[row_start + column / PER_VECTOR] : uvec4(0);
    }
  }
}

void stash_b(uint stage) {
  [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
    const uvec2 place = place_of_piece(i * LANES + LANE);
    [[unroll]] for (uint step = 0; step < PIECE_STEPS; ++step) {
      uvec4 first_pairs, second_pairs;
      [[unroll]] for (uint quarter = 0; quarter < 4; ++quarter) {
        const uvec4 fetched = next_b[i][quarter];
        const uvec2 pairs =
            B_PARTS == 2 ? pairs_like_a(uintBitsToFloat(fetched)) : pairs_like_a(step == 0 ? fetched.xy : fetched.zw);
        first_pairs[quarter] = pairs.x;
        second_pairs[quarter] = pairs.y;
      }
      if (PIECES % LANES == 0 || place.x < TILE_N) {
        const uint at = place.x * ROW + stage * DEPTH + 2 * (place.y + step);
        staged[at] = first_pairs;
        staged[at + 1] = second_pairs;
      }
    }
  }
}
