// Stores sums through shared memory, a row of matrices at a time, and there adds up their slices.
// That suits any edge of c, and its long runs reach memory sooner than the pieces in which a driver stores a matrix.

layout(binding = 2) writeonly buffer CElements { float c[]; };
layout(binding = 2) writeonly buffer CQuads { vec4 c_quads[]; };

#ifdef SUM_f32
const uint PER_VECTOR = 4;
#else
const uint PER_VECTOR = 8;
#endif
const uint WIDTH = BLOCKS_M * SHAPE_M;
const uint PITCH = (WIDTH + 8) / PER_VECTOR;  // The padding keeps rows in different banks.
// The lanes that hold one block of sums, a subgroup for each slice.
const uint TEAM = LANES * WIDTH * BLOCKS_N * SHAPE_N / (TILE_M * TILE_N);
#define MEMBER (SLICE * (TEAM / SLICES) + gl_SubgroupInvocationID)

// The sums at four places in a row, from a multiple of 4 on.
vec4 quad_at(uint start, uvec2 place) {
  vec4 quad;
  [[unroll]] for (uint slice = 0; slice < SLICES; ++slice) {
    const uvec4 words = staged[start + (slice * SHAPE_N + place.y) * PITCH + place.x / PER_VECTOR];
    const vec4 part = PER_VECTOR == 4 ? uintBitsToFloat(words) : unpack_halves(place.x % 8 == 0 ? words.xy : words.zw);
    quad = slice == 0 ? part : quad + part;
  }
  return quad;
}

void store_quads(uint start, Tile tile, uvec2 origin) {
  const uint QUADS_IN_ALL = SHAPE_N * WIDTH / 4;
  [[unroll]] for (uint first = 0; first < QUADS_IN_ALL; first += TEAM) {
    const uint quad = first + MEMBER;
    if (QUADS_IN_ALL % TEAM == 0 || quad < QUADS_IN_ALL) {
      const uvec2 place = uvec2(quad % (WIDTH / 4) * 4, quad / (WIDTH / 4));
      const vec4 values = quad_at(start, place);
      const uvec2 at = origin + place;
      if (at.x < m && at.y < n) {
        c_quads[(tile.c + at.y * c_stride + at.x) / 4] = values;
      }
    }
  }
}

void store_elements(uint start, Tile tile, uvec2 origin) {
  [[dont_unroll]] for (uint i = MEMBER; i < SHAPE_N * WIDTH; i += TEAM) {
    const float value = quad_at(start, uvec2(i % WIDTH / 4 * 4, i / WIDTH))[i % 4];
    const uvec2 at = origin + uvec2(i % WIDTH, i / WIDTH);
    if (at.x < m && at.y < n) {
      c[tile.c + at.y * c_stride + at.x] = value;
    }
  }
}

void team_barrier() {
  if (SLICES == 1) {
    subgroupBarrier();
  } else {
    barrier();
  }
}

// Constant indices keep the sums in registers, and one copy of the rest keeps the shader quick to compile. All
// subgroups pass the same barriers, since lavapipe 26.2 abandons those that would pass more than another.
void store_sums(Tile tile, uvec2 origin) {
  const uint own = gl_SubgroupID * SHAPE_N * PITCH;
  const uint start = own - SLICE * SHAPE_N * PITCH;
  [[dont_unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) {
      if (i / BLOCKS_M == j) {
        coopMatStore(sums[i], staged, own + i % BLOCKS_M * SHAPE_M / PER_VECTOR, PITCH,
                     gl_CooperativeMatrixLayoutRowMajor);
      }
    }
    team_barrier();
    if ((tile.c | c_stride | m) % 4 == 0) {
      store_quads(start, tile, origin + uvec2(0, j * SHAPE_N));
    } else {
      store_elements(start, tile, origin + uvec2(0, j * SHAPE_N));
    }
    team_barrier();
  }
}
