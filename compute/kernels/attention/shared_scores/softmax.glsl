// Turns a block's scores into weights, in shared memory. A part is eight keys of a row, and one lane serves it
// throughout.
const uint PARTS = KEYS / 8;  // Of a row.

// In vectors. The odd one keeps rows in different banks.
const uint SCORE_ROW = KEYS / 4 + 1;
const uint WEIGHT_ROW = KEYS / 8 + 1;
const uint FACTOR_ROW = SHAPE_N / 4;

shared vec4 scores[ROWS * SCORE_ROW];
shared uvec4 weights[ROWS * WEIGHT_ROW];
shared vec4 factors[ROWS * FACTOR_ROW];  // They rescale what was summed before, and are the same all along a row.

// By part.
shared float block_tops[ROWS * PARTS];
shared float tops[ROWS * PARTS];  // Each is that of the whole row, so that no lane waits for another's.
shared float totals[ROWS * PARTS];

uint first_score_quad(uint part) { return part / PARTS * SCORE_ROW + part % PARTS * 2; }

float top_of(uint row) { return tops[row * PARTS]; }

float total_of(uint row) {
  float total = 0;
  EACH(i, PARTS) { total += totals[row * PARTS + i]; }
  return total;
}

void start_rows(Tile tile) {
  const bool sunk = starts_with_sink(tile);
  EACH_IN_LANE(part, ROWS * PARTS) {
    tops[part] = sunk ? sink_of(tile, part / PARTS) : NO_SCORE;
    totals[part] = sunk && part % PARTS == 0 ? 1 : 0;
  }
}

uvec4 biases_of(Tile tile, uint block, uint part) {
  const uint row_start = mask_row(tile, part / PARTS);
  const uint key = block * KEYS + part % PARTS * 8;
  if (has_mask_vectors()) {
    return biases_in_vector(fetch_mask_vector(row_start, key), key);
  }
  return biases_one_by_one(row_start, key);
}

void scale_and_bias(Tile tile, uint block) {
  const bool biased = is_biased(tile, block);
  EACH_IN_LANE(part, ROWS * PARTS) {
    const uvec4 biases = biased ? biases_of(tile, block, part) : uvec4(0);
    const uint at = first_score_quad(part);
    const vec4 low = scores[at] * scale + unpack_halves(biases.xy) * LOG2_E;
    const vec4 high = scores[at + 1] * scale + unpack_halves(biases.zw) * LOG2_E;
    scores[at] = low;
    scores[at + 1] = high;
    const vec4 most = max(low, high);
    block_tops[part] = max(max(most.x, most.y), max(most.z, most.w));
  }
}

void weigh() {
  EACH_IN_LANE(part, ROWS * PARTS) {
    const uint row = part / PARTS;
    float top = tops[part];
    EACH(i, PARTS) { top = max(top, block_tops[row * PARTS + i]); }
    const float factor = exp2(tops[part] - top);
    const vec4 low = exp2(scores[first_score_quad(part)] - top);
    const vec4 high = exp2(scores[first_score_quad(part) + 1] - top);
    tops[part] = top;
    totals[part] = totals[part] * factor + dot(low + high, vec4(1));
    weights[row * WEIGHT_ROW + part % PARTS] = uvec4(pack_halves(low), pack_halves(high));
    if (part % PARTS < FACTOR_ROW) {
      factors[row * FACTOR_ROW + part % PARTS] = vec4(factor);
    }
  }
}
