// For coopmat.comp: stores a subgroup's sums through shared memory, a row of matrices at a time. That suits any edge of
// c, and its long runs reach memory sooner than the pieces in which a driver stores a matrix.

layout(binding = 2) writeonly buffer CElements { float c[]; };
layout(binding = 2) writeonly buffer CQuads { vec4 c_quads[]; };

#ifdef SUM_f32
const uint PER_VECTOR = 4;
#else
const uint PER_VECTOR = 8;
#endif
const uint WIDTH = BLOCKS_M * SHAPE_M;
const uint PITCH = (WIDTH + 8) / PER_VECTOR;  // The padding keeps rows in different banks.
const uint SUBGROUP = LANES * WIDTH * BLOCKS_N * SHAPE_N / (TILE_M * TILE_N);

void store_quads(uint start, Tile tile, uvec2 origin) {
  const uint QUADS_IN_ALL = SHAPE_N * WIDTH / 4;
  [[unroll]] for (uint first = 0; first < QUADS_IN_ALL; first += SUBGROUP) {
    const uint quad = first + gl_SubgroupInvocationID;
    if (QUADS_IN_ALL % SUBGROUP == 0 || quad < QUADS_IN_ALL) {
      const uvec2 place = uvec2(quad % (WIDTH / 4) * 4, quad / (WIDTH / 4));
      const uvec4 words = staged[start + place.y * PITCH + place.x / PER_VECTOR];
      const uvec2 at = origin + place;
      if (at.x < m && at.y < n) {
        c_quads[(tile.c + at.y * c_stride + at.x) / 4] =
            PER_VECTOR == 4 ? uintBitsToFloat(words) : unpack_halves(place.x % 8 == 0 ? words.xy : words.zw);
      }
    }
  }
}

void store_elements(uint start, Tile tile, uvec2 origin) {
  [[dont_unroll]] for (uint i = gl_SubgroupInvocationID; i < SHAPE_N * WIDTH; i += SUBGROUP) {
    const uint word = staged[start + i / WIDTH * PITCH + i % WIDTH / PER_VECTOR][i % PER_VECTOR * 4 / PER_VECTOR];
    const uvec2 at = origin + uvec2(i % WIDTH, i / WIDTH);
    if (at.x < m && at.y < n) {
      c[tile.c + at.y * c_stride + at.x] = PER_VECTOR == 4 ? uintBitsToFloat(word) : unpackHalf2x16(word)[i % 2];
    }
  }
}

// Constant indices keep the sums in registers, and one copy of the rest keeps the shader quick to compile. All
// subgroups pass the same barriers, since lavapipe 26.2 abandons those that would pass more than another.
void store_sums(Tile tile, uvec2 origin) {
  const uint start = gl_SubgroupID * SHAPE_N * PITCH;
  [[dont_unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) {
      if (i / BLOCKS_M == j) {
        coopMatStore(sums[i], staged, start + i % BLOCKS_M * SHAPE_M / PER_VECTOR, PITCH,
                     gl_CooperativeMatrixLayoutRowMajor);
      }
    }
    subgroupBarrier();
    if ((tile.c | c_stride | m) % 4 == 0) {
      store_quads(start, tile, origin + uvec2(0, j * SHAPE_N));
    } else {
      store_elements(start, tile, origin + uvec2(0, j * SHAPE_N));
    }
    subgroupBarrier();
  }
}
