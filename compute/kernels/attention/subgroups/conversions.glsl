// Moves elements between matrices of sums and f16 operands: biases into scores, and scores into weights.
//
// Vulkan leaves it to the driver which lane holds which element of each type, so the shader tries that out, on
// matrices whose elements name their own places. Where both types are laid out alike, elements stay in their registers.
// Elsewhere each lane reads its own from the scratch rows. Neither way needs f16 accumulators, which some GPUs lack.
#include "common/workgroup_vote.glsl"

layout(constant_id = 11) const bool MAY_STAY_IN_REGISTERS = true;

const uint SUMS_IN_LEFT = SHAPE_K / SHAPE_N;

// An element is STRIP times its row, plus its column.
shared uvec4 left_places[SHAPE_M * SHAPE_K / 8];
shared vec4 sum_places[SHAPE_M * SHAPE_N / 4];

uvec4 fetched_biases[BANDS][KEYS / STRIP][STRIP_LOADS];

Left places_in_left() {
  Left matrix;
  coopMatLoad(matrix, left_places, 0, SHAPE_K / 8, BY_ROWS);
  return matrix;
}

Sums places_in_sums() {
  Sums matrix;
  coopMatLoad(matrix, sum_places, 0, SHAPE_N / 4, BY_ROWS);
  return matrix;
}

// Whether a lane's elements of a Left are those of the Sums that cover it, one after the other. The same in the whole
// workgroup, which must call this before the functions below.
bool have_same_layout() {
  for (uint i = LANE; i < left_places.length(); i += LANES) {
    const vec4 first = i / (SHAPE_K / 8) * STRIP + i % (SHAPE_K / 8) * 8 + vec4(0, 1, 2, 3);
    left_places[i] = uvec4(pack_halves(first), pack_halves(first + 4));
  }
  for (uint i = LANE; i < sum_places.length(); i += LANES) {
    sum_places[i] = i / (SHAPE_N / 4) * STRIP + i % (SHAPE_N / 4) * 4 + vec4(0, 1, 2, 3);
  }
  barrier();
  const Left of_left = places_in_left();
  const Sums of_sums = places_in_sums();
  if (!MAY_STAY_IN_REGISTERS || of_left.length() != SUMS_IN_LEFT * of_sums.length()) {
    return false;
  }
  bool differ = false;
  EACH_ELEMENT(e, of_left) {
    const uint first_column = e / of_sums.length() * SHAPE_N;
    differ = differ || float(of_left[e]) != of_sums[e % of_sums.length()] + first_column;
  }
  return !in_any_lane(differ);
}

// Sets all of `fetched_biases` in any case, so that no register has to carry them from one block to the next.
void fetch_biases(Tile tile, uint block, bool biased) {
  EACH(band, BANDS) EACH(i, STRIP_LOADS) {
    const uvec2 place = strip_place(i);
    const uint row_start = mask_row(tile, first_row(band) + place.x);
    EACH(strip, KEYS / STRIP) {
      const uint key = block * KEYS + strip * STRIP + place.y * 8;
      fetched_biases[band][strip][i] = biased && has_mask_vectors() ? fetch_mask_vector(row_start, key) : uvec4(0);
    }
  }
}

void put_biases_in_scratch(Tile tile, uint block, uint band, uint strip) {
  uvec4 vectors[STRIP_LOADS];
  const uint key = block * KEYS + strip * STRIP + gl_SubgroupInvocationID % 4 * 8;
  if (has_mask_vectors()) {
    EACH(i, STRIP_LOADS) { vectors[i] = biases_in_vector(fetched_biases[band][strip][i], key); }
  } else {
    EACH(i, STRIP_LOADS) { vectors[i] = biases_one_by_one(mask_row(tile, first_row(band) + strip_place(i).x), key); }
  }
  put_in_scratch(vectors);
}

// The scores are not scaled yet, so the biases are divided by the scale.
void add_biases(Tile tile, uint block, bool same_layout) {
  const float factor = LOG2_E / scale;
  if (same_layout) {
    EACH(band, BANDS) EACH(step, KEY_STEPS) {
      if (step * SHAPE_K % STRIP == 0) {
        put_biases_in_scratch(tile, block, band, step * SHAPE_K / STRIP);
      }
      const Left biases = halves_in_scratch(step * SHAPE_K % STRIP);
      EACH(i, SUMS_IN_LEFT) EACH_ELEMENT(e, tops[0]) {
        const uint element = (i * tops[0].length() + e) % biases.length();
        scores[band][step * SUMS_IN_LEFT + i][e] += float(biases[element]) * factor;
      }
    }
    return;
  }
  const Sums places = places_in_sums();
  EACH(band, BANDS) EACH(i, SCORES) {
    if (i * SHAPE_N % STRIP == 0) {
      put_biases_in_scratch(tile, block, band, i * SHAPE_N / STRIP);
    }
    EACH_ELEMENT(e, places) {
      const uint column = i * SHAPE_N % STRIP + uint(places[e]) % STRIP;
      const uint pair = scratch[scratch_index(uint(places[e]) / STRIP, column / 8)][column / 2 % 4];
      scores[band][i][e] += unpackHalf2x16(pair >> column % 2 * 16).x * factor;
    }
  }
}

void narrow_weights(bool same_layout) {
  if (same_layout) {
    EACH(band, BANDS) EACH(step, KEY_STEPS) {
      Left narrowed = Left(0);
      EACH_ELEMENT(e, narrowed) {
        const uint i = e / tops[0].length() % SUMS_IN_LEFT;
        narrowed[e] = f16(scores[band][step * SUMS_IN_LEFT + i][e % tops[0].length()]);
      }
      weights[band][step] = narrowed;
    }
    return;
  }
  const Left places = places_in_left();
  EACH(band, BANDS) EACH(step, KEY_STEPS) {
    subgroupBarrier();
    EACH(i, SUMS_IN_LEFT) {
      coopMatStore(scores[band][step * SUMS_IN_LEFT + i], scratch, scratch_index(0, i * SHAPE_N / 4), SCRATCH_ROW,
                   BY_ROWS);
    }
    subgroupBarrier();
    Left narrowed = Left(0);
    EACH_ELEMENT(e, places) {
      const uint place = uint(places[e]);
      narrowed[e] = f16(uintBitsToFloat(scratch[scratch_index(place / STRIP, place % STRIP / 4)][place % 4]));
    }
    weights[band][step] = narrowed;
  }
}
