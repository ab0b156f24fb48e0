// Brings q, k and v into matrices. A block of k or v is fetched into registers, and later stashed in shared memory.

layout(constant_id = 12) const uint BUFFERS = 2;  // With one, k and v take turns, which needs two more barriers.
// The last matrices of each band of q wait in shared memory, which leaves their registers to the sums.
layout(constant_id = 13) const uint SHARED_STEPS = 0;
layout(constant_id = 14) const uint STAGED_VECTORS = 1;

// In vectors. The odd one keeps rows in different banks.
const uint KEY_ROW = PADDED_D / 8 + 1;
const uint VALUE_ROW = PADDED_COLUMNS / 8 + 1;
const uint QUERY_ROW = SHARED_STEPS * SHAPE_K / 8 + 1;

const uint VALUES_START = (BUFFERS - 1) * KEYS * KEY_ROW;
const uint QUERIES_START = KEYS * (KEY_ROW + (BUFFERS - 1) * VALUE_ROW);
const uint HELD_STEPS = QUERY_STEPS - SHARED_STEPS;

shared uvec4 staged[STAGED_VECTORS];

uvec4 fetched[(KEYS * (KEY_ROW - 1) + LANES - 1) / LANES];
Left queries[BANDS][QUERY_STEPS];

// The key and the vector that this lane moves in its i-th turn, in a block whose rows have `width` vectors. Compilers
// do not find the first form, in which the turn only adds a constant.
uvec2 block_place(uint i, uint width) {
  if (LANES % width == 0) {
    return uvec2(i * (LANES / width) + LANE / width, LANE % width);
  }
  return uvec2((i * LANES + LANE) / width, (i * LANES + LANE) % width);
}

// Fetches `width` vectors of each key's row, from `first` on. Keys past the end repeat the last one, and get no weight.
#define FETCH(tensor, row_vectors, first, width)                                           \
  const uint start = (tile.first_key + block * KEYS) * (row_vectors) + (first);            \
  const uint last = (tile.first_key + kv - 1) * (row_vectors) + (first);                   \
  EACH(i, (KEYS * (width) + LANES - 1) / LANES) {                                          \
    const uvec2 place = block_place(i, width);                                             \
    const bool inside = (row_vectors) % (width) == 0 || (first) + place.y < (row_vectors); \
    const uint at = min(start + place.y + place.x * (row_vectors), last + place.y);        \
    fetched[i] = inside ? tensor[at] : uvec4(0);                                           \
  }

void stash(uint start, uint width) {
  if (BUFFERS == 1) {
    barrier();
  }
  EACH(i, fetched.length()) {
    const uvec2 place = block_place(i, width);
    if (i * LANES < KEYS * width && (KEYS * width % LANES == 0 || place.x < KEYS)) {
      staged[start + place.x * (width + 1) + place.y] = fetched[i];
    }
  }
}

void fetch_keys(Tile tile, uint block) { FETCH(k, D / 8, 0, KEY_ROW - 1) }
void fetch_values(Tile tile, uint block) { FETCH(v, DV / 8, tile.first_column / 8, VALUE_ROW - 1) }
void stash_keys() { stash(0, KEY_ROW - 1); }
void stash_values() { stash(VALUES_START, VALUE_ROW - 1); }

Right key_matrix(uint i, uint step) {
  Right matrix;
  coopMatLoad(matrix, staged, i * SHAPE_N * KEY_ROW + step * (SHAPE_K / 8), KEY_ROW, BY_COLUMNS);
  return matrix;
}

Right value_matrix(uint step, uint i) {
  Right matrix;
  coopMatLoad(matrix, staged, VALUES_START + step * SHAPE_K * VALUE_ROW + i * (SHAPE_N / 8), VALUE_ROW, BY_ROWS);
  return matrix;
}

uint shared_query(uint band, uint step) {
  return QUERIES_START + first_row(band) * QUERY_ROW + (step - HELD_STEPS) * (SHAPE_K / 8);
}

Left query_matrix(uint band, uint step) {
  if (step < HELD_STEPS) {
    return queries[band][step];
  }
  Left matrix;
  coopMatLoad(matrix, staged, shared_query(band, step), QUERY_ROW, BY_ROWS);
  return matrix;
}

void load_queries(Tile tile) {
  const uint STRIPS = (PADDED_D + STRIP - 1) / STRIP;
  EACH(band, BANDS) {
    uvec4 vectors[STRIPS][STRIP_LOADS];
    EACH(i, STRIP_LOADS) {
      const uvec2 place = strip_place(i);
      const uint first = query_row(tile, first_row(band) + place.x) * (D / 4);
      EACH(strip, STRIPS) {
        const uint quad = (strip * 4 + place.y) * 2;
        vectors[strip][i] =
            quad < D / 4 ? uvec4(pack_halves(q[first + quad]), pack_halves(q[first + quad + 1])) : uvec4(0);
      }
    }
    EACH(step, QUERY_STEPS) {
      if (step * SHAPE_K % STRIP == 0) {
        put_in_scratch(vectors[step * SHAPE_K / STRIP]);
      }
      const Left matrix = halves_in_scratch(step * SHAPE_K % STRIP);
      if (step < HELD_STEPS) {
        queries[band][step] = matrix;
      } else {
        coopMatStore(matrix, staged, shared_query(band, step), QUERY_ROW, BY_ROWS);
      }
    }
  }
}
