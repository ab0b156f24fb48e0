// What the integer products share: tiles of a and b as signed bytes in shared memory, with the factors of their
// groups. The shader defines PADDING. The next step's tiles are fetched while this step's are multiplied.
const uint PARTS = 1;
#include "matmul/blocks/blocks.glsl"
#include "matmul/integer/group_product.glsl"
#include "matmul/operands/byte_group.glsl"

layout(binding = 1) readonly buffer BGroups { ByteGroup b[]; };
layout(binding = 2) writeonly buffer CElements { float c[]; };

const bool HAS_TWO_FACTORS = HAS_OFFSETS || HAS_HALF_SCALES;
const uint DEPTH = TILE_K / 32;
const uint ROWS = TILE_M + TILE_N;  // The tile's rows of a, then of b.
const uint ROW = 4 * DEPTH + PADDING;
const uint A_LOADS = (TILE_M * DEPTH + LANES - 1) / LANES;
const uint B_LOADS = (TILE_N * DEPTH + LANES - 1) / LANES;

shared ivec2 bytes[ROWS * ROW];
// The bits of each row's first factor, for each group; then the same for its second.
shared int factors[2 * DEPTH * ROWS];

Part next_a[A_LOADS];
ByteGroup next_b[B_LOADS];

uint row_to_load(uint load) { return (load * LANES + LANE) / DEPTH; }

// Rows past the end repeat the last one; their sums are not stored.
void fetch(Tile tile, uint at_k) {
  const uint group = at_k / 32 + LANE % DEPTH;
  [[unroll]] for (uint i = 0; i < A_LOADS; ++i) {
    next_a[i] = ZERO_PART;
    if (group < tile.end_k / 32 && row_to_load(i) < TILE_M) {
      next_a[i] = fetch_part((tile.a_rows + min(tile.m + row_to_load(i), m - 1)) * (k / 32), group, 0);
    }
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
    next_b[i] = ByteGroup(ivec4(0), ivec4(0), vec2(0), ivec2(0));
    if (group < tile.end_k / 32 && row_to_load(i) < TILE_N) {
      next_b[i] = b[(tile.b_rows + min(tile.n + row_to_load(i), n - 1)) * (k / 32) + group];
    }
  }
}

void stash_row(uint row, ByteGroup group) {
  const uint at = row * ROW + LANE % DEPTH * 4;
  bytes[at] = group.low.xy;
  bytes[at + 1] = group.low.zw;
  bytes[at + 2] = group.high.xy;
  bytes[at + 3] = group.high.zw;
  factors[LANE % DEPTH * ROWS + row] = floatBitsToInt(group.factors.x);
  if (HAS_TWO_FACTORS) {
    factors[(DEPTH + LANE % DEPTH) * ROWS + row] = floatBitsToInt(group.factors.y);
  }
}

void stash() {
  [[unroll]] for (uint i = 0; i < A_LOADS; ++i) {
    ByteGroup group;
    [[unroll]] for (uint quad = 0; quad < 4; ++quad) {
      group.low[quad] = bytes_of(next_a[i], quad);
      group.high[quad] = bytes_of(next_a[i], 4 + quad);
    }
    group.factors = factors_of(next_a[i]);
    if (row_to_load(i) < TILE_M) {
      stash_row(row_to_load(i), group);
    }
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
    if (row_to_load(i) < TILE_N) {
      stash_row(TILE_M + row_to_load(i), next_b[i]);
    }
  }
}

// A dot product that starts from these bits ends as the float START + the product, which needs no conversion.
const float START = 1.5 * (1 << 23);

float finished(int total) {
  precise const float value = intBitsToFloat(total) - START;
  return value;
}
