#version 460
// Copies an operand to 16-bit floats, with each row padded with zeros to a multiple of 8. It may also cut it into
// blocks, each whole in memory, for streamed_b.glsl.
//! A: f16 bf16 f32
//! TO: f16 bf16
#include "matmul/operands/rows.glsl"

#include "matmul/blocks/element_of_a.glsl"
#include "matmul/operands/narrowing.glsl"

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

uvec4 narrowed_vector(uint row, uint vector) {
  if (k % 8 == 0 && vector < k / 8) {
    const uint at = row * (k / 8) + vector;
#ifdef A_f32
    return narrowed(vectors[2 * at], vectors[2 * at + 1]);
#elif defined(A_bf16) == defined(TO_bf16)
    return vectors[at];
#endif
  }
  mat2x4 values;
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    values[i / 4][i % 4] = vector * 8 + i < k ? element_of_a(row * k + vector * 8 + i) : 0.0;
  }
  return uvec4(narrowed(values[0]), narrowed(values[1]));
}

void main() {
  const uint piece = GROUP * LANES + LANE;
  uint unsorted;
  if (find_piece(piece, ceil_div(k, 8), unsorted)) {
    const uvec2 source = source_of(unsorted);
    copy[piece] = narrowed_vector(source.x, source.y);
  }
}
