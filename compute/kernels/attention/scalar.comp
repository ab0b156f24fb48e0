#version 460
// Attention in f32 throughout. For the scores each lane takes a key, so KEYS is LANES. For the sums it takes four
// columns of a slice of the keys. A vec4 of scores or weights belongs to four rows.
#include "attention/attend.glsl"

layout(constant_id = 6) const uint SLICES = 1;

layout(binding = 4) readonly buffer ValueQuads { uvec2 v_quads[]; };

const uint FOURS = ROWS / 4;
const uint QUERY_QUADS = D / 4;
const uint QUADS = DV / 4;
const uint PARTS = 8;
const uint AT_ONCE = 8;

shared vec4 rows[ROWS * QUERY_QUADS];  // Of q, and at the end of the sums.
shared vec4 of_keys[FOURS * KEYS];
shared vec4 parts[FOURS * PARTS];

vec4 tops[FOURS];
vec4 totals[FOURS];  // Of this lane's keys.
vec4 sums[ROWS];

// Reduces every lane's values, by sum or else by maximum, to PARTS for each four rows.
void reduce_to_parts(vec4 values[FOURS], bool sum) {
  [[unroll]] for (uint i = 0; i < FOURS; ++i) { of_keys[i * KEYS + LANE] = values[i]; }
  barrier();
  if (LANE < FOURS * PARTS) {
    const uint first = LANE / PARTS * KEYS + LANE % PARTS;
    vec4 part = of_keys[first];
    for (uint i = PARTS; i < KEYS; i += PARTS) {
      part = sum ? part + of_keys[first + i] : max(part, of_keys[first + i]);
    }
    parts[LANE] = part;
  }
  barrier();
}

void score(Tile tile, uint block, out vec4 scores[FOURS]) {
  const uint key = block * KEYS + LANE;
  const uint first = (tile.first_key + min(key, kv - 1)) * (D / 8);
  [[unroll]] for (uint i = 0; i < FOURS; ++i) { scores[i] = vec4(0); }
  for (uint i = 0; i < D / 8; ++i) {
    const uvec4 words = k[first + i];
    const vec4 low = unpack_halves(words.xy);
    const vec4 high = unpack_halves(words.zw);
    [[unroll]] for (uint row = 0; row < ROWS; ++row) {
      const uint quad = row * QUERY_QUADS + 2 * i;
      scores[row / 4][row % 4] += dot(rows[quad], low) + dot(rows[quad + 1], high);
    }
  }
  [[unroll]] for (uint i = 0; i < FOURS; ++i) { scores[i] *= scale; }
  if (is_biased(tile, block)) {
    [[unroll]] for (uint row = 0; row < ROWS; ++row) {
      scores[row / 4][row % 4] += unpackHalf2x16(bias_bits(mask_row(tile, row), key)).x * LOG2_E;
    }
  }
}

// Leaves the block's weights in `of_keys`, and rescales what was summed before.
void weigh(vec4 scores[FOURS]) {
  reduce_to_parts(scores, false);
  [[unroll]] for (uint i = 0; i < FOURS; ++i) {
    vec4 top = tops[i];
    [[unroll]] for (uint part = 0; part < PARTS; ++part) { top = max(top, parts[i * PARTS + part]); }
    const vec4 factors = exp2(tops[i] - top);
    const vec4 weights = exp2(scores[i] - top);
    tops[i] = top;
    totals[i] = totals[i] * factors + weights;
    of_keys[i * KEYS + LANE] = weights;
    [[unroll]] for (uint j = 0; j < 4; ++j) { sums[4 * i + j] *= factors[j]; }
  }
  barrier();
}

void add_values(Tile tile, uint block) {
  for (uint first = LANE / QUADS * AT_ONCE; first < KEYS && LANE < SLICES * QUADS; first += SLICES * AT_ONCE) {
    [[unroll]] for (uint i = 0; i < AT_ONCE; ++i) {
      const uint key = tile.first_key + min(block * KEYS + first + i, kv - 1);
      const vec4 value = unpack_halves(v_quads[key * QUADS + LANE % QUADS]);
      [[unroll]] for (uint four = 0; four < FOURS; ++four) {
        const vec4 weights = of_keys[four * KEYS + first + i];
        [[unroll]] for (uint j = 0; j < 4; ++j) { sums[4 * four + j] += weights[j] * value; }
      }
    }
  }
  barrier();
}

void store(Tile tile) {
  for (uint slice = 0; slice < SLICES; ++slice) {
    if (LANE / QUADS == slice) {
      [[unroll]] for (uint row = 0; row < ROWS; ++row) {
        const uint at = row * QUADS + LANE % QUADS;
        rows[at] = slice == 0 ? sums[row] : rows[at] + sums[row];
      }
    }
    barrier();
  }
  reduce_to_parts(totals, true);
  for (uint i = LANE; i < ROWS * QUADS && has_row(tile, i / QUADS); i += LANES) {
    const uint row = i / QUADS;
    float total = 0;
    [[unroll]] for (uint part = 0; part < PARTS; ++part) { total += parts[row / 4 * PARTS + part][row % 4]; }
    result[result_row(tile, row) * QUADS + i % QUADS] = rows[i] * reciprocal(total);
    if (splits > 1 && i % QUADS == 0) {
      result_pairs[weight_pair(tile, row)] = vec2(tops[row / 4][row % 4], total);
    }
  }
}

void main() {
  const Tile tile = locate(GROUP);
  for (uint i = LANE; i < ROWS * QUERY_QUADS; i += LANES) {
    rows[i] = q[query_row(tile, i / QUERY_QUADS) * QUERY_QUADS + i % QUERY_QUADS];
  }
  const bool sunk = starts_with_sink(tile);
  [[unroll]] for (uint row = 0; row < ROWS; ++row) {
    tops[row / 4][row % 4] = sunk ? sink_of(tile, row) : NO_SCORE;
    totals[row / 4][row % 4] = sunk && LANE == 0 ? 1 : 0;
    sums[row] = vec4(0);
  }
  barrier();

  // Lavapipe 25.1 to 25.3 crashes in a loop like this that runs no times, unless it is skipped.
  uint block = visible_block(tile, tile.first_block);
  if (block < tile.end_block) {
    do {
      vec4 scores[FOURS];
      score(tile, block, scores);
      weigh(scores);
      add_values(tile, block);
      block = visible_block(tile, block + 1);
    } while (block < tile.end_block);
  }
  store(tile);
}
