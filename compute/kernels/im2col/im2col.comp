#version 460
// im2col is a transposition: the input is contiguous along output positions, and the output along columns. A workgroup
// reads a tile with its lanes along positions, and writes it from shared memory with its lanes along columns.
//! UNIT: f16x8 f16x2 f16x1 f32x4 f32x1
//! ACCESS: bound address
#include "common/prelude.glsl"
#ifdef ACCESS_address
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

layout(constant_id = 1) const uint POSITIONS = 64;  // The tile's height, a multiple of READERS.
layout(constant_id = 2) const uint UNITS = 16;      // Its width, in units that are stored at once.
layout(constant_id = 3) const bool HAS_DEPTH = false;
layout(constant_id = 4) const bool DIRECT = false;  // Passes by shared memory, which is slow where it is emulated.

const uint READERS = 32;  // Lanes that read neighbouring positions.
const uint PER_READER = POSITIONS / READERS;

#if defined(UNIT_f16x8)
#define Unit uvec4
#define PACK(v) uvec4(pack_halves(vec4(v[0], v[1], v[2], v[3])), pack_halves(vec4(v[4], v[5], v[6], v[7])))
const uint WIDTH = 8, UNIT_BYTES = 16;
#elif defined(UNIT_f16x2)
#define Unit uint
#define PACK(v) packHalf2x16(vec2(v[0], v[1]))
const uint WIDTH = 2, UNIT_BYTES = 4;
#elif defined(UNIT_f32x4)
#define Unit vec4
#define PACK(v) vec4(v[0], v[1], v[2], v[3])
const uint WIDTH = 4, UNIT_BYTES = 16;
#else
#define Unit float
#define PACK(v) v[0]
#ifdef UNIT_f16x1
#define Stored float16_t
const uint WIDTH = 1, UNIT_BYTES = 2;
#else
const uint WIDTH = 1, UNIT_BYTES = 4;
#endif
#endif
#ifndef Stored
#define Stored Unit
#endif

struct Axis {
  uint size, window, outputs, stride, padding, dilation;
};

layout(push_constant) uniform Arguments {
  uint first_group;
  Axis x, y, z;
  uint channels;
  uint row_units;
  uint first_position, end_position;  // What this dispatch covers.
  uint first_unit, end_unit;
  uint source_start;  // Where the slices start: an element of the input, and a position.
  uint target_start;
#ifdef ACCESS_address
  uint addresses[4];
#endif
};

#ifdef ACCESS_address
// A driver may index from an address in 32 bits, so the whole offset goes into the address.
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Source { float value; };
layout(buffer_reference, buffer_reference_align = UNIT_BYTES) writeonly buffer Target { Stored value; };
#define ADDRESS(i) packUint2x32(uvec2(addresses[2 * i], addresses[2 * i + 1]))
#define SOURCE(index) Source(ADDRESS(0) + uint64_t(index) * 4).value
#define TARGET(row, unit) Target(ADDRESS(1) + (uint64_t(row) * row_units + unit) * UNIT_BYTES).value
#else
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { Stored target[]; };
#define SOURCE(index) source[index]
#define TARGET(row, unit) target[(row) * row_units + unit]
#endif

// Coordinates in the input, and in w the element's index. A position's and a column's add up to the element to read;
// what lies before the input wraps around, and so fails the same comparison as what lies after it.
shared uvec4 origins[POSITIONS];
shared uvec4 taps[UNITS * WIDTH];
shared Unit tile[POSITIONS * (UNITS + 1)];

const uvec4 OUTSIDE = uvec4(1u << 30);

// Splits a position or a column into coordinates along the axes, and the image or channel.
uvec4 split(uint index, uvec3 extents) {
  const uint row = index / extents.x;
  const uint plane = row / extents.y;
  const uint rest = HAS_DEPTH ? plane / extents.z : plane;
  return uvec4(index - row * extents.x, row - plane * extents.y, plane - rest * extents.z, rest);
}

uvec4 with_index(uvec3 at, uint channel) {
  return uvec4(at, ((channel * z.size + at.z) * y.size + at.y) * x.size + at.x);
}

uvec4 origin_of(uint position) {
  const uvec4 at = split(position, uvec3(x.outputs, y.outputs, z.outputs));
  const uvec3 corner = at.xyz * uvec3(x.stride, y.stride, z.stride) - uvec3(x.padding, y.padding, z.padding);
  return with_index(corner, at.w * channels) - uvec4(0, 0, 0, source_start);
}

uvec4 tap_of(uint column) {
  const uvec4 at = split(column, uvec3(x.window, y.window, z.window));
  return with_index(at.xyz * uvec3(x.dilation, y.dilation, z.dilation), at.w);
}

float element_at(uvec4 at) {
  return all(lessThan(uvec3(at.xy, HAS_DEPTH ? at.z : 0), uvec3(x.size, y.size, z.size))) ? SOURCE(at.w) : 0.0;
}

// A lane keeps its columns, and goes down the positions.
void copy_directly(uint top, uint unit) {
  uvec4 own[WIDTH];
  [[unroll]] for (uint i = 0; i < WIDTH; ++i) { own[i] = tap_of(unit * WIDTH + i); }
  for (uint position = top; position < min(top + POSITIONS, end_position); ++position) {
    const uvec4 origin = origin_of(position);
    float values[WIDTH];
    [[unroll]] for (uint i = 0; i < WIDTH; ++i) { values[i] = element_at(origin + own[i]); }
    TARGET(position - target_start, unit) = Stored(PACK(values));
  }
}

void copy_through_tile(uint top, uint left) {
  for (uint i = LANE; i < POSITIONS + UNITS * WIDTH; i += LANES) {
    if (i < POSITIONS) {
      origins[i] = top + i < end_position ? origin_of(top + i) : OUTSIDE;
    } else {
      const uint column = left * WIDTH + i - POSITIONS;
      taps[i - POSITIONS] = column < end_unit * WIDTH ? tap_of(column) : OUTSIDE;
    }
  }
  barrier();

  uvec4 mine[PER_READER];
  [[unroll]] for (uint p = 0; p < PER_READER; ++p) { mine[p] = origins[p * READERS + LANE % READERS]; }
  [[unroll]] for (uint step = 0; step < UNITS * READERS / LANES; ++step) {
    const uint unit = step * (LANES / READERS) + LANE / READERS;
    float values[PER_READER][WIDTH];
    [[unroll]] for (uint i = 0; i < WIDTH; ++i) {
      const uvec4 tap = taps[unit * WIDTH + i];
      [[unroll]] for (uint p = 0; p < PER_READER; ++p) { values[p][i] = element_at(mine[p] + tap); }
    }
    [[unroll]] for (uint p = 0; p < PER_READER; ++p) {
      tile[(p * READERS + LANE % READERS) * (UNITS + 1) + unit] = PACK(values[p]);
    }
  }
  barrier();

  [[unroll]] for (uint step = 0; step < POSITIONS * UNITS / LANES; ++step) {
    const uint row = (step * LANES + LANE) / UNITS;
    const uint unit = (step * LANES + LANE) % UNITS;
    if (top + row < end_position && left + unit < end_unit) {
      TARGET(top + row - target_start, left + unit) = Stored(tile[row * (UNITS + 1) + unit]);
    }
  }
}

void main() {
  const uint tiles_across = ceil_div(end_unit - first_unit, UNITS);
  const uint top = first_position + GROUP / tiles_across * POSITIONS;
  const uint left = first_unit + GROUP % tiles_across * UNITS;
  if (!DIRECT) {
    copy_through_tile(top, left);
  } else if (left + LANE < end_unit) {
    copy_directly(top, left + LANE);
  }
}
