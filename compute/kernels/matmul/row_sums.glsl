// The end of a mat-vec: adds up each lane's partial sums for a tile, and stores them.
#ifdef SUM_subgroup
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

layout(binding = 2) writeonly buffer CElements { float c[]; };

const uint SUMS = TILE_M * TILE_N;
float sums[SUMS];

void clear_sums() {
  [[unroll]] for (uint i = 0; i < SUMS; ++i) { sums[i] = 0; }
}

// Each part's sums. A part is a subgroup, of any size from 1 up, or a lane.
shared float parts[SUMS * LANES];

void store_sums(Tile tile) {
#ifdef SUM_subgroup
  const uint count = gl_NumSubgroups;
  [[unroll]] for (uint i = 0; i < SUMS; ++i) {
    const float sum = subgroupAdd(sums[i]);
    if (subgroupElect()) {
      parts[gl_SubgroupID * SUMS + i] = sum;
    }
  }
#else
  const uint count = min(LANES, 8);
  [[unroll]] for (uint i = 0; i < SUMS; ++i) { parts[LANE * SUMS + i] = sums[i]; }
  barrier();
  for (uint i = LANE; i < count * SUMS; i += LANES) {
    float sum = 0;
    [[unroll]] for (uint part = 0; part < LANES; part += count) { sum += parts[part * SUMS + i]; }
    parts[i] = sum;
  }
#endif
  barrier();
  for (uint i = LANE; i < SUMS; i += LANES) {
    float sum = 0;
    for (uint part = 0; part < count; ++part) {
      sum += parts[part * SUMS + i];
    }
    if (tile.m + i % TILE_M < m && tile.n + i / TILE_M < n) {
      c[tile.c + (tile.n + i / TILE_M) * c_stride + tile.m + i % TILE_M] = sum;
    }
  }
}
