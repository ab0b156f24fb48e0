// For coopmat.comp: each subgroup loads its own matrices of b from memory, AHEAD steps before it needs them. That
// spares shared memory, whose bandwidth bounds a staged tile. narrow.comp has cut b into blocks of one matrix.

const uint BLOCK = SHAPE_N * SHAPE_K / 8;
const uint RING = AHEAD == 0 ? 1 : AHEAD;  // It divides STEPS.

OfB ring[RING * BLOCKS_N];
uint block_rows[BLOCKS_N];  // Where each of the subgroup's rows of blocks starts.

// Steps past the end repeat the last one, and meet zeros in a.
OfB streamed(uint j, uint step) {
  OfB matrix;
  coopMatLoad(matrix, b, block_rows[j] + min(step, (k - 1) / SHAPE_K) * BLOCK, SHAPE_K / 8,
              gl_CooperativeMatrixLayoutRowMajor);
  return matrix;
}

void start_stream(Tile tile, uvec2 own) {
  const uint rows = ceil_div(n, SHAPE_N);
  [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    const uint row = tile.b_rows / n * rows + min((tile.n + own.y) / SHAPE_N + j, rows - 1);
    block_rows[j] = row * ceil_div(k, SHAPE_K) * BLOCK;
  }
  [[unroll]] for (uint i = 0; i < RING * BLOCKS_N; ++i) {
    ring[i] = streamed(i % BLOCKS_N, tile.first_k / SHAPE_K + i / BLOCKS_N);
  }
}

void multiply_streamed(uvec2 own, uint stage, uint step, uint at_k) {
  OfB of_b[BLOCKS_N];
  [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    of_b[j] = ring[step % RING * BLOCKS_N + j];
    ring[step % RING * BLOCKS_N + j] = streamed(j, at_k / SHAPE_K + step + AHEAD);
  }
  [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
    const OfA of_a = matrix_of_a(own.x + i * SHAPE_M, stage, step, 0);
    [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
      sums[j * BLOCKS_M + i] = coopMatMulAdd(of_b[j], of_a, sums[j * BLOCKS_M + i]);
    }
  }
}
