// Stores a band's results through the scratch rows, which suits any edge.

// `part` is 0 for the rows' top scores, and 1 for their total weights.
void store_weights(Tile tile, uint band, Sums matrix, uint part) {
  put_in_scratch(matrix);
  for (uint i = gl_SubgroupInvocationID; i < SHAPE_M && has_row(tile, first_row(band) + i); i += SUBGROUP) {
    result_pairs[weight_pair(tile, first_row(band) + i)][part] = uintBitsToFloat(scratch[scratch_index(i, 0)].x);
  }
}

void store_band(Tile tile, uint band) {
  Sums factors = totals[band];
  EACH_ELEMENT(e, factors) { factors[e] = reciprocal(factors[e]); }
  EACH(column, SUMS) {
    put_in_scratch(sums[band][column] * factors);
    EACH(i, STRIP_LOADS) {
      const uvec2 place = strip_place(i);
      const uint row = first_row(band) + place.x;
      const uint quad = (tile.first_column + column * SHAPE_N) / 4 + place.y;
      if (place.x < SHAPE_M && place.y < SHAPE_N / 4 && quad < DV / 4 && has_row(tile, row)) {
        result[result_row(tile, row) * (DV / 4) + quad] = uintBitsToFloat(scratch[scratch_index(place.x, place.y)]);
      }
    }
  }
  if (splits > 1 && tile.first_column == 0) {
    store_weights(tile, band, tops[band], 0);
    store_weights(tile, band, totals[band], 1);
  }
}
