// The softmax of a lane's shares of its rows, a block of keys at a time.
//
// A row's top score is brought up to date only when a weight would grow too large for f16, which is rare after the
// first block. So the sums are seldom rescaled.

const float MOST_RISE = 15;  // Of a score above its row's top.

float tops[LANE_ROWS];
float totals[LANE_ROWS];  // Of this lane's keys.

void start_rows(Tile tile) {
  const bool sunk = starts_with_sink(tile);
  EACH(row, LANE_ROWS) {
    tops[row] = sunk ? sink_of(tile, tile_row(row)) : NO_SCORE;
    totals[row] = sunk && QUARTER == 0 ? 1 : 0;
  }
  EACH(i, BANDS * SUMS) { sums[i] = Sums(0); }
}

// Changes nothing. NVIDIA's compiler leaves the sums in their registers only if nothing but multiplications makes and
// uses them where branches meet. Otherwise it copies all of them twice in every block.
Sums through_multiplication(Sums matrix) { return coopMatMulAdd(Left(0), Right(0), matrix); }

void rescale_sums(float factors[LANE_ROWS], bool in_registers) {
  EACH(band, BANDS) {
    Pairs pairs;
    EACH(i, IN_SUMS) { pairs.at[i] = vec2(factors[band * PASSES + i / SUM_PAIRS]); }
    const Sums of_rows = sums_of(pairs, in_registers);
    EACH(i, SUMS) {
      const uint at = band * SUMS + i;
      if (in_registers) {
        sums[at] = through_multiplication(through_multiplication(sums[at]) * of_rows);
      } else {
        sums[at] *= of_rows;
      }
    }
  }
}

void keep_tops_high_enough(bool in_registers) {
  float most[LANE_ROWS];
  bool too_high = false;
  EACH(row, LANE_ROWS) {
    vec2 pair = scores[row][0];
    EACH(i, ROW_PAIRS) { pair = max(pair, scores[row][i]); }
    most[row] = max(pair.x, pair.y) * scale;
    too_high = too_high || most[row] > tops[row] + MOST_RISE;
  }
  if (!SHORTCUTS || subgroupBallot(too_high) != uvec4(0)) {
    float factors[LANE_ROWS];
    EACH(row, LANE_ROWS) {
      const float top = max(row_maximum(most[row]), tops[row]);
      factors[row] = exp2(tops[row] - top);
      totals[row] *= factors[row];
      tops[row] = top;
    }
    rescale_sums(factors, in_registers);
  }
}

// The weights of a band in one step of keys, which it also adds to the totals.
Pairs weigh(uint band, uint step) {
  Pairs weights;
  EACH(i, IN_LEFT) {
    const uint row = band * PASSES + i / LEFT_PAIRS;
    weights.at[i] = exp2(scores[row][step * LEFT_PAIRS + i % LEFT_PAIRS] * scale - tops[row]);
    totals[row] += weights.at[i].x + weights.at[i].y;
  }
  return weights;
}
