// Holds the matrices of q: each term of each step of a band's rows.

// The last steps wait in shared memory, which leaves their registers to the sums.
layout(constant_id = 13) const uint SHARED_STEPS = 0;

layout(binding = 2) readonly buffer QueryPairs { vec2 q_pairs[]; };

const uint HELD_STEPS = QUERY_STEPS - SHARED_STEPS;
const uint QUERY_ROW = SHARED_STEPS * QUERY_TERMS * SHAPE_K / 8 + 1;  // In vectors, with one against bank conflicts.
const uint QUERY_PAIRS = QUERY_STEPS * LEFT_PAIRS;                    // A lane's, in one row.

#ifdef A_bf16
#define QueryPair vec2
#else
#define QueryPair f16vec2
#endif

QueryPair fetched_queries[BANDS * PASSES * QUERY_PAIRS];
Left queries[QUERY_STEPS * BANDS * QUERY_TERMS];

uint shared_query(uint band, uint step, uint term) {
  return BLOCKS_END + first_row(band) * QUERY_ROW + ((step - HELD_STEPS) * QUERY_TERMS + term) * (SHAPE_K / 8);
}

Left query_matrix(uint band, uint step, uint term) {
  if (step < HELD_STEPS) {
    return queries[(step * BANDS + band) * QUERY_TERMS + term];
  }
  Left matrix;
  coopMatLoad(matrix, staged, shared_query(band, step, term), QUERY_ROW, BY_ROWS);
  return matrix;
}

// Returns the pairs' next terms, and leaves what remains of them.
Left take_left(inout Pairs rest, bool may_be_huge, bool in_registers) {
  Pairs terms = rest;
  if (SPLIT) {
    EACH(i, IN_LEFT) { terms.at[i] = take_term(rest.at[i], may_be_huge); }
  }
  return left_of(terms, in_registers);
}

// Apart from hold_queries(), so that the loads do not wait for each other.
void fetch_queries(Tile tile) {
  EACH(row, BANDS * PASSES) {
    const uint start = query_row(tile, tile_row(row)) * (D / 2) + QUARTER;
    EACH(i, QUERY_PAIRS) {
      fetched_queries[row * QUERY_PAIRS + i] = QueryPair(i < D / 8 ? q_pairs[start + i * 4] : vec2(0));
    }
  }
}

// They always pass through the scratch rows: NVIDIA's compiler puts a matrix that was assigned together for each use.
void hold_queries() {
  EACH(band, BANDS) EACH(step, QUERY_STEPS) {
    Pairs pairs;
    EACH(i, IN_LEFT) {
      const uint row = band * PASSES + i / LEFT_PAIRS;
      pairs.at[i] = vec2(fetched_queries[row * QUERY_PAIRS + step * LEFT_PAIRS + i % LEFT_PAIRS]);
    }
    EACH(term, QUERY_TERMS) {
      const Left matrix = take_left(pairs, term == 0, false);
      if (step < HELD_STEPS) {
        queries[(step * BANDS + band) * QUERY_TERMS + term] = matrix;
      } else {
        coopMatStore(matrix, staged, shared_query(band, step, term), QUERY_ROW, BY_ROWS);
      }
    }
  }
}
