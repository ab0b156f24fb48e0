// Holds the matrices of q: each term of each step of a band's rows.

// The last steps wait in shared memory, which leaves their registers to the sums.
layout(constant_id = 13) const uint SHARED_STEPS = 0;

layout(binding = 2) readonly buffer QueryPairs { vec2 q_pairs[]; };

const uint HELD_STEPS = QUERY_STEPS - SHARED_STEPS;
const uint QUERY_ROW = SHARED_STEPS * QUERY_TERMS * SHAPE_K / 8 + 1;  // In vectors, with one against bank conflicts.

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

// They always pass through the scratch rows: NVIDIA's compiler puts a matrix that was assigned together for each use.
void load_queries(Tile tile) {
  EACH(band, BANDS) {
    uint starts[PASSES];
    EACH(pass, PASSES) { starts[pass] = query_row(tile, first_row(band) + row_of_pass(pass)) * (D / 2) + QUARTER; }
    EACH(step, QUERY_STEPS) {
      Pairs pairs;
      EACH(i, IN_LEFT) {
        const uint eighth = step * LEFT_PAIRS + i % LEFT_PAIRS;
        pairs.at[i] = eighth < D / 8 ? q_pairs[starts[i / LEFT_PAIRS] + eighth * 4] : vec2(0);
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
}
