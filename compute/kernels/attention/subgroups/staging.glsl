// Brings k and v into matrices. A block of either is fetched into registers, and later stashed in shared memory.

layout(constant_id = 12) const uint BUFFERS = 2;  // With one, k and v take turns, which needs two more barriers.
layout(constant_id = 14) const uint STAGED_VECTORS = 1;

// In vectors. A staged row has one run for each term, and one vector more that keeps rows in different banks.
const uint KEY_WIDTH = D / 8;
const uint VALUE_WIDTH = COLUMNS / 8;
const uint KEY_RUN = QUERY_STEPS * SHAPE_K / 8;
const uint VALUE_RUN = SUMS * SHAPE_N / 8;
const uint KEY_ROW = TERMS * KEY_RUN + 1;
const uint VALUE_ROW = TERMS * VALUE_RUN + 1;

const uint VALUES_START = (BUFFERS - 1) * KEYS * KEY_ROW;
const uint BLOCKS_END = KEYS * (KEY_ROW + (BUFFERS - 1) * VALUE_ROW);

shared uvec4 staged[STAGED_VECTORS];

uvec4 fetched_keys[(KEYS * KEY_WIDTH + LANES - 1) / LANES];
uvec4 fetched_values[(KEYS * VALUE_WIDTH + LANES - 1) / LANES];

// Keys may be summed in any order. They are staged so that a lane's four pairs among 32 scores are those of eight
// neighbouring keys, whose biases it can load at once.
uint staged_row(uint key) { return (key & ~0x1eu) | (key & 6) << 2 | (key >> 2 & 6); }

// The key and the vector that this lane moves in its i-th turn, in a block whose rows have `width` vectors.
uvec2 block_place(uint i, uint width) {
  if (LANES % width == 0) {
    return uvec2(i * (LANES / width) + LANE / width, LANE % width);
  }
  return uvec2((i * LANES + LANE) / width, (i * LANES + LANE) % width);
}

// What lies past the end of a row or of the head is replaced by other elements of the head. Such keys get no weight,
// and such columns are not stored.
#define FETCH(fetched, tensor, row_vectors, first, width)                                                \
  const uint start = (tile.first_key + block * KEYS) * (row_vectors) + (first);                          \
  const uint last = (tile.first_key + kv) * (row_vectors) - 1;                                           \
  EACH(i, fetched.length()) {                                                                            \
    const uvec2 place = block_place(i, width);                                                           \
    const uint offset = (width) == (row_vectors) ? i * LANES + LANE : place.x * (row_vectors) + place.y; \
    fetched[i] = tensor[min(start + offset, last)];                                                      \
  }

void fetch_keys(Tile tile, uint block) { FETCH(fetched_keys, k, KEY_WIDTH, 0, KEY_WIDTH) }
void fetch_values(Tile tile, uint block) { FETCH(fetched_values, v, DV / 8, tile.first_column / 8, VALUE_WIDTH) }

void stash(uvec4 halves, uint i, uint start, uint width, uint run) {
  const uvec2 place = block_place(i, width);
  if ((i + 1) * LANES > KEYS * width && place.x >= KEYS) {
    return;
  }
  // Compilers do not find the first form, in which the turn only adds a constant.
  bool in_powers_of_two = LANES % width == 0 && (LANES & (LANES - 1)) == 0;
  const uint row = in_powers_of_two ? staged_row(i * (LANES / width)) + staged_row(LANE / width) : staged_row(place.x);
  const uint at = start + row * (TERMS * run + 1) + place.y;
  if (SPLIT) {
    Remainders rest = from_halves(halves);
    staged[at] = take_terms(rest, false);
    staged[at + run] = last_terms(rest);
  } else {
    staged[at] = halves;
  }
}

void stash_keys() {
  if (BUFFERS == 1) {
    barrier();
  }
  EACH(i, fetched_keys.length()) { stash(fetched_keys[i], i, 0, KEY_WIDTH, KEY_RUN); }
}

void stash_values() {
  if (BUFFERS == 1) {
    barrier();
  }
  EACH(i, fetched_values.length()) { stash(fetched_values[i], i, VALUES_START, VALUE_WIDTH, VALUE_RUN); }
}

// Nothing is stashed in the padding of a row, which must still hold numbers.
void clear_padding() {
  if (KEY_RUN != KEY_WIDTH || VALUE_RUN != VALUE_WIDTH) {
    for (uint i = LANE; i < BLOCKS_END; i += LANES) {
      staged[i] = uvec4(0);
    }
    barrier();
  }
}

Right key_matrix(uint i, uint step, uint term) {
  Right matrix;
  coopMatLoad(matrix, staged, i * SHAPE_N * KEY_ROW + term * KEY_RUN + step * (SHAPE_K / 8), KEY_ROW, BY_COLUMNS);
  return matrix;
}

Right value_matrix(uint step, uint i, uint term) {
  Right matrix;
  const uint at = VALUES_START + step * SHAPE_K * VALUE_ROW + term * VALUE_RUN + i * (SHAPE_N / 8);
  coopMatLoad(matrix, staged, at, VALUE_ROW, BY_ROWS);
  return matrix;
}
