// Brings q, k and v into shared memory. Keys past the end repeat the last one, and get no weight. Columns past the end
// are zero.

// How many columns of a block of k or v are staged at once: a multiple of KEYS, or all of a padded row of k.
layout(constant_id = 10) const uint STAGED_COLUMNS = 64;

layout(binding = 4) readonly buffer ValuePairs { uint v_pairs[]; };

const uint PADDED_D = (D + 15) / 16 * 16;
// In vectors. The odd one keeps rows in different banks.
const uint QUERY_ROW = PADDED_D / 8 + 1;
const uint KEY_ROW = STAGED_COLUMNS / 8 + 1;
const uint VALUE_ROW = KEYS / 8 + 1;

shared uvec4 queries[ROWS * QUERY_ROW];
shared uvec4 staged[KEY_ROW * VALUE_ROW * 8];  // Room for either of k and v.

uint key_row(Tile tile, uint block, uint key) { return tile.first_key + min(block * KEYS + key, kv - 1); }

void load_queries(Tile tile) {
  const uint VECTORS = PADDED_D / 8;
  EACH_IN_LANE(i, ROWS * VECTORS) {
    const uint row = i / VECTORS;
    const uint vector = i % VECTORS;
    const uint first = query_row(tile, row) * (D / 4) + vector * 2;
    queries[row * QUERY_ROW + vector] =
        vector < D / 8 ? uvec4(pack_halves(q[first]), pack_halves(q[first + 1])) : uvec4(0);
  }
}

void stage_keys(Tile tile, uint block, uint first_column) {
  const uint VECTORS = STAGED_COLUMNS / 8;
  barrier();
  EACH_IN_LANE(i, KEYS * VECTORS) {
    const uint key = i / VECTORS;
    const uint vector = first_column / 8 + i % VECTORS;
    staged[key * KEY_ROW + i % VECTORS] = vector < D / 8 ? k[key_row(tile, block, key) * (D / 8) + vector] : uvec4(0);
  }
  barrier();
}

// Column by column, since a matrix is loaded in whole words only along the axis that is summed. A lane takes two
// columns of eight keys.
void stage_values(Tile tile, uint block, uint first_column) {
  const uint PAIRS = STAGED_COLUMNS / 2;
  barrier();
  EACH_IN_LANE(i, PAIRS * KEYS / 8) {
    const uint pair = first_column / 2 + i % PAIRS;
    uvec4 of_even_keys = uvec4(0);
    uvec4 of_odd_keys = uvec4(0);
    if (pair < DV / 2) {
      EACH(j, 4) {
        const uint key = i / PAIRS * 8 + j * 2;
        of_even_keys[j] = v_pairs[key_row(tile, block, key) * (DV / 2) + pair];
        of_odd_keys[j] = v_pairs[key_row(tile, block, key + 1) * (DV / 2) + pair];
      }
    }
    const uint at = i % PAIRS * 2 * VALUE_ROW + i / PAIRS;
    staged[at] = (of_even_keys & 0xffff) | of_odd_keys << 16;
    staged[at + VALUE_ROW] = of_even_keys >> 16 | (of_odd_keys & 0xffff0000);
  }
  barrier();
}
