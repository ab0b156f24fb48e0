#version 460
// Finds what each block of the mask holds, so that attention can skip the hidden ones and need not read the zeros.
#include "attention/attention.glsl"

layout(binding = 1) writeonly buffer Kinds { uint kinds[]; };

const uint AT_ONCE = 4;  // Loads of a lane that do not wait for each other.

shared uint kind;

void main() {
  const uint blocks = ceil_div(kv, KEYS);
  const uint tiles = ceil_div(row_count(), ROWS);
  Tile tile;
  tile.batch = GROUP / blocks / tiles;
  tile.first_row = GROUP / blocks % tiles * ROWS;
  if (LANE == 0) {
    kind = 0;
  }
  barrier();

  const uint first_row = mask_row(tile, 0);
  const uint vectors = (query_of(tile, ROWS - 1) - query_of(tile, 0) + 1) * (KEYS / 8);
  uint found = 0;
  for (uint first = LANE; first < vectors; first += AT_ONCE * LANES) {
    uvec2 places[AT_ONCE];  // The start of a row, and a key.
    uvec4 fetched[AT_ONCE];
    [[unroll]] for (uint i = 0; i < AT_ONCE; ++i) {
      const uint vector = min(first + i * LANES, vectors - 1);
      places[i] = uvec2(first_row + vector / (KEYS / 8) * kv, GROUP % blocks * KEYS + vector % (KEYS / 8) * 8);
      fetched[i] = has_mask_vectors() ? fetch_mask_vector(places[i].x, places[i].y) : uvec4(0);
    }
    [[unroll]] for (uint i = 0; i < AT_ONCE; ++i) {
      const uvec4 biases =
          has_mask_vectors() ? biases_in_vector(fetched[i], places[i].y) : biases_one_by_one(places[i].x, places[i].y);
      found |= (biases != uvec4(HIDDEN * 0x10001) ? SOME_VISIBLE : 0) | (biases != uvec4(0) ? SOME_BIASED : 0);
    }
  }
  atomicOr(kind, found);
  barrier();
  if (LANE == 0) {
    kinds[GROUP] = kind;
  }
}
