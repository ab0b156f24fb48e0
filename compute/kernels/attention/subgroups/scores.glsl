// Turns the products of q and k into a lane's scores, with their biases. The scores are not scaled yet, so the biases
// are divided by the scale.

// How many biases a lane can load at once: 8, 1, or without a mask 0.
layout(constant_id = 16) const uint MASK_WIDTH = 0;
layout(constant_id = 17) const bool MULTIPLIES_BIASES = false;  // By a diagonal matrix, instead of lane by lane.

const uint LANE_ROWS = BANDS * PASSES;
const uint ROW_PAIRS = KEYS / 8;

vec2 scores[LANE_ROWS][ROW_PAIRS];
uvec4 fetched_biases[LANE_ROWS][ROW_PAIRS / 4];
Right bias_factors;

// The key of the first score in one of a lane's pairs: see staged_row().
uint key_of_pair(uint block, uint pair) { return block * KEYS + pair / 4 * 32 + QUARTER * 8 + pair % 4 * 2; }

// The lane's row, and the pair in it, for its j-th pair of the i-th matrix of products.
uvec2 place_of_pair(uint i, uint j) {
  return uvec2(i / SCORES * PASSES + j / SUM_PAIRS, i % SCORES * SUM_PAIRS + j % SUM_PAIRS);
}

void load_bias_factors() {
  Pairs diagonal;
  EACH(i, IN_LEFT) {
    const uvec2 columns = i % LEFT_PAIRS * 8 + QUARTER * 2 + uvec2(0, 1);
    diagonal.at[i] = vec2(equal(columns, uvec2(row_of_pass(i / LEFT_PAIRS)))) * round(LOG2_E / scale);
  }
  put_left_in_scratch(diagonal);
  coopMatLoad(bias_factors, scratch, SCRATCH, SCRATCH_ROW, BY_COLUMNS);
}

// Sets all of `fetched_biases` in any case, so that no register has to carry them from one block to the next.
void fetch_biases(Tile tile, uint block, bool biased) {
  EACH(row, LANE_ROWS) EACH(i, ROW_PAIRS / 4) {
    const uint row_start = mask_row(tile, tile_row(row));
    const uint key = key_of_pair(block, 4 * i);
    fetched_biases[row][i] = uvec4(0);
    if (biased && MASK_WIDTH != 0) {
      fetched_biases[row][i] = MASK_WIDTH == 8 ? fetch_mask_vector(row_start, key) : biases_one_by_one(row_start, key);
    }
  }
}

void hide_keys_past_end(uint block) {
  if ((block + 1) * KEYS > kv) {
    EACH(i, ROW_PAIRS) {
      const uint key = key_of_pair(block, i);
      const uint past_end = (key < kv ? 0 : 0xffffu) | (key + 1 < kv ? 0 : 0xffff0000u);
      EACH(row, LANE_ROWS) {
        const uint kept = fetched_biases[row][i / 4][i % 4] & ~past_end;
        fetched_biases[row][i / 4][i % 4] = kept | (HIDDEN * 0x10001 & past_end);
      }
    }
  }
}

// Minus infinity becomes HIDDEN.
vec2 bias_pair(uvec2 place) {
  const f16vec2 stored = unpackFloat2x16(fetched_biases[place.x][place.y / 4][place.y % 4]);
  return vec2(max(stored, unpackFloat2x16(HIDDEN * 0x10001)));
}

void find_scores(uint block, bool biased, bool in_registers) {
  const bool multiplies = in_registers ? MULTIPLIES_BIASES : false;
  if (multiplies && biased) {
    hide_keys_past_end(block);
    EACH(i, BANDS * SCORES) {
      Pairs biases;
      EACH(j, IN_SUMS) { biases.at[j] = bias_pair(place_of_pair(i, j)); }
      products[i] = coopMatMulAdd(left_of(biases, true), bias_factors, products[i]);
    }
  }
  EACH(i, BANDS * SCORES) {
    const Pairs pairs = pairs_of(products[i], in_registers);
    EACH(j, IN_SUMS) { scores[place_of_pair(i, j).x][place_of_pair(i, j).y] = pairs.at[j]; }
  }
  if (!multiplies && biased) {
    hide_keys_past_end(block);
    const float factor = LOG2_E / scale;
    EACH(row, LANE_ROWS) EACH(i, ROW_PAIRS) { scores[row][i] += bias_pair(uvec2(row, i)) * factor; }
  }
}
