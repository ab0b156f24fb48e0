#version 460
// Finds what each block of the mask holds, so that attention can skip the hidden ones and need not read the zeros.
#include "attention/attention.glsl"

layout(binding = 1) writeonly buffer Kinds { uint kinds[]; };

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
  for (uint i = LANE; i < vectors; i += LANES) {
    const uint row_start = first_row + i / (KEYS / 8) * kv;
    const uint key = GROUP % blocks * KEYS + i % (KEYS / 8) * 8;
    const uvec4 biases = has_mask_vectors() ? biases_in_vector(fetch_mask_vector(row_start, key), key)
                                            : biases_one_by_one(row_start, key);
    found |= (biases != uvec4(HIDDEN * 0x10001) ? SOME_VISIBLE : 0) | (biases != uvec4(0) ? SOME_BIASED : 0);
  }
  atomicOr(kind, found);
  barrier();
  if (LANE == 0) {
    kinds[GROUP] = kind;
  }
}
