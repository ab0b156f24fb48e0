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

// A row for each sum, of its parts. A part is a subgroup, of any size from 1 up, or a lane. The padding keeps the rows
// that neighbouring lanes add up in different banks.
const uint PITCH = LANES + 8;
shared float parts[SUMS * PITCH];

void store_sums(Tile tile) {
#ifdef SUM_subgroup
  const uint count = gl_NumSubgroups;
  [[unroll]] for (uint i = 0; i < SUMS; ++i) {
    const float sum = subgroupAdd(sums[i]);
    if (subgroupElect()) {
      parts[i * PITCH + gl_SubgroupID] = sum;
    }
  }
#else
  const uint count = min(LANES, 8);
  [[unroll]] for (uint i = 0; i < SUMS; ++i) { parts[i * PITCH + LANE] = sums[i]; }
  barrier();
  for (uint i = LANE; i < count * SUMS; i += LANES) {
    const uint first = i / count * PITCH + i % count;
    float sum = 0;
    [[unroll]] for (uint part = 0; part < LANES; part += count) { sum += parts[first + part]; }
    parts[first] = sum;
  }
#endif
  barrier();
  for (uint i = LANE; i < SUMS; i += LANES) {
    float sum = 0;
    for (uint part = 0; part < count; ++part) {
      sum += parts[i * PITCH + part];
    }
    if (tile.m + i % TILE_M < m && tile.n + i / TILE_M < n) {
      c[tile.c + (tile.n + i / TILE_M) * c_stride + tile.m + i % TILE_M] = sum;
    }
  }
}
