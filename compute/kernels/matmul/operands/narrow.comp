#version 460
// Copies an operand to 16-bit floats, or to sums of them, with each row padded with zeros to a multiple of 8. It may
// also cut it into blocks, each whole in memory, for streamed_b.glsl.
//! A: f16 bf16 f32
//! TO: f16 bf16
#include "matmul/operands/rows.glsl"

#include "matmul/blocks/element_of_a.glsl"
#include "matmul/operands/narrowing.glsl"
#include "matmul/operands/terms.glsl"

// A block's rows, and the vectors in each. Blocks follow each other along k.
layout(constant_id = 1) const uint BLOCK_ROWS = 1;
layout(constant_id = 2) const uint BLOCK_VECTORS = 1;

layout(binding = 0) readonly buffer Vectors { uvec4 vectors[]; };
layout(binding = 1) writeonly buffer Copy { uvec4 copy[]; };

// The row that a piece comes from, and which vector of it. A batch's last row repeats to fill its last blocks.
uvec2 source_of(uint piece) {
  const uint blocks_along_k = ceil_div(k, 8 * BLOCK_VECTORS);
  const uint block = piece / (BLOCK_ROWS * BLOCK_VECTORS);
  const uint row = block / blocks_along_k * BLOCK_ROWS + piece / BLOCK_VECTORS % BLOCK_ROWS;
  const uint vector = block % blocks_along_k * BLOCK_VECTORS + piece % BLOCK_VECTORS;
  if (BLOCK_ROWS == 1) {
    return uvec2(row, vector);
  }
  const uint padded_rows = ceil_div(batch_rows, BLOCK_ROWS) * BLOCK_ROWS;
  return uvec2(row / padded_rows * batch_rows + min(row % padded_rows, batch_rows - 1), vector);
}

bool is_aligned(uvec2 source) { return k % 8 == 0 && source.y < k / 8; }

uint index_of(uvec2 source) { return source.x * (k / 8) + source.y; }

mat2x4 values_at(uvec2 source) {
#ifdef A_f32
  if (is_aligned(source)) {
    return mat2x4(uintBitsToFloat(vectors[2 * index_of(source)]), uintBitsToFloat(vectors[2 * index_of(source) + 1]));
  }
#elif defined(A_f16)
  if (is_aligned(source)) {
    return mat2x4(unpack_halves(vectors[index_of(source)].xy), unpack_halves(vectors[index_of(source)].zw));
  }
#endif
  mat2x4 values;
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    const uint column = source.y * 8 + i;
    values[i / 4][i % 4] = column < k ? element_of_a(source.x * k + column) : 0.0;
  }
  return values;
}

uvec4 narrowed_vector(uvec2 source) {
#if !defined(A_f32) && defined(A_bf16) == defined(TO_bf16)
  if (is_aligned(source)) {
    return vectors[index_of(source)];
  }
#endif
  const mat2x4 values = values_at(source);
  return uvec4(narrowed(values[0]), narrowed(values[1]));
}

void main() {
  const uint piece = GROUP * LANES + LANE;
  uint unsorted;
  if (!find_piece(piece, ceil_div(k, 8), unsorted)) {
    return;
  }
  if (TERMS == 1) {
    copy[piece] = narrowed_vector(source_of(unsorted));
  } else {
    const mat2x4 values = values_at(source_of(unsorted));
    STORE_TERMS(copy, piece * TERMS, 1, from_floats(values[0], values[1]), true)
  }
}
