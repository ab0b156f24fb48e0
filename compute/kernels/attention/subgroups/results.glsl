// Stores a lane's shares of its rows of the result.

void store_band(Tile tile, uint band, bool in_registers) {
  float factors[PASSES];
  uint starts[PASSES];
  EACH(pass, PASSES) {
    const uint row = band * PASSES + pass;
    const float total = row_sum(totals[row]);
    factors[pass] = reciprocal(total);
    starts[pass] = result_row(tile, tile_row(row)) * (DV / 2) + tile.first_column / 2 + QUARTER;
    if (splits > 1 && tile.first_column == 0 && QUARTER == 0 && has_row(tile, tile_row(row))) {
      result_pairs[weight_pair(tile, tile_row(row))] = vec2(tops[row], total);
    }
  }
  EACH(column, SUMS) {
    const Pairs pairs = pairs_of(sums[band * SUMS + column], in_registers);
    EACH(i, IN_SUMS) {
      const uint pass = i / SUM_PAIRS;
      const uint eighth = column * SUM_PAIRS + i % SUM_PAIRS;
      if (tile.first_column + eighth * 8 < DV && has_row(tile, tile_row(band * PASSES + pass))) {
        result_pairs[starts[pass] + eighth * 4] = pairs.at[i] * factors[pass];
      }
    }
  }
}
