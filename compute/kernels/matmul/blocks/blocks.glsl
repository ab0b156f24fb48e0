// Reads an a that is in one of ggml's block layouts, which blocks.cpp spells out. Whatever the layout, a is a series
// of groups of 32 elements, each element being scale * (code - BIAS) - offset with its group's scale and offset.
//
// PARTS lanes share a group: 1, 2 or 4, defined by the shader. A part is a run of quads from the first half of the
// group and the same run from the second, as Q4_0 packs those into the same bytes.
layout(binding = 0) readonly buffer AWords { uint a_words[]; };
layout(binding = 0) readonly buffer AVectors { uvec4 a_vectors[]; };

const uint RUN = 4 / PARTS;
const uint QUADS = 2 * RUN;

// Which of the group's eight quads this is.
uint place_of(uint part, uint quad) { return quad / RUN * 4 + part * RUN + quad % RUN; }

// Nothing but what was loaded, so that a fetch need not wait for memory.
struct Part {
  uint group;
  uvec4 head;
  uint words[10];
};

const Part ZERO_PART = Part(0, uvec4(0), uint[10](0, 0, 0, 0, 0, 0, 0, 0, 0, 0));

#ifdef A_q4_K

const uint BIAS = 0;
const bool HAS_OFFSETS = true;

Part fetch_part(uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = group;
  fetched.head = a_vectors[group / 8 * 9];
  [[unroll]] for (uint side = 0; side < 2; ++side) {
    const uint at = group / 8 * 9 + 1 + (group & 6) + side;
    const uvec4 whole = PARTS == 1 ? a_vectors[at] : uvec4(0);
    [[unroll]] for (uint i = 0; i < RUN; ++i) {
      fetched.words[side * RUN + i] = PARTS == 1 ? whole[i] : a_words[4 * at + part * RUN + i];
    }
  }
  return fetched;
}

// The scale and the offset.
vec2 factors_of(Part part) {
  const uvec3 bytes = part.head.yzw >> part.group % 4 * 8;
  const uvec2 joined = (uvec2(bytes.z, bytes.z >> 4) & 0xfu) | (bytes.xy >> 2 & 0x30u);
  return unpackHalf2x16(part.head.x) * vec2(part.group % 8 < 4 ? bytes.xy & 0x3fu : joined);
}

// Four codes, a byte each.
uint codes_of(Part part, uint quad) { return part.words[quad] >> part.group % 2 * 4 & 0x0f0f0f0fu; }

#else

#ifdef A_q4_0
const uint BIAS = 8;
const uint BLOCK_HALVES = 9;
#else
const uint BIAS = 128;
const uint BLOCK_HALVES = 17;
#endif
const bool HAS_OFFSETS = false;

// Loading two words at a time costs a choice for each word. It pays only for a whole block of the longer kind.
const bool IN_PAIRS = PARTS == 1 && BLOCK_HALVES > 9;
layout(binding = 0) readonly buffer APairs { uvec2 a_pairs[]; };

// Blocks start on any even byte, so loads overlap their neighbours, and after the last block the buffer's guard.
Part fetch_part(uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = group;
  if (IN_PAIRS) {
    [[unroll]] for (uint i = 0; i <= BLOCK_HALVES / 4; ++i) {
      const uvec2 pair = a_pairs[group * BLOCK_HALVES / 4 + i];
      fetched.words[2 * i] = pair.x;
      fetched.words[2 * i + 1] = pair.y;
    }
    return fetched;
  }
  const uint first = group * BLOCK_HALVES / 2;
  fetched.head.x = a_words[first];
  [[unroll]] for (uint side = 0; side < BLOCK_HALVES / 8; ++side) {
    [[unroll]] for (uint i = 0; i <= RUN; ++i) {
      fetched.words[5 * side + i] = a_words[first + 4 * side + part * RUN + i];
    }
  }
  return fetched;
}

// Counting from the word in which the scale, or the two bytes before a run, lie.
uint word_of(Part part, uint side, uint i) {
  if (IN_PAIRS) {
    return part.group % 4 < 2 ? part.words[4 * side + i] : part.words[4 * side + i + 1];
  }
  return part.words[5 * side + i];
}

vec2 factors_of(Part part) {
  return vec2(unpackHalf2x16((IN_PAIRS ? word_of(part, 0, 0) : part.head.x) >> part.group % 2 * 16).x, 0);
}

uint aligned_word(Part part, uint side, uint i) {
  const uint next = word_of(part, side, i + 1);
  return part.group % 2 == 0 ? word_of(part, side, i) >> 16 | next << 16 : next;
}

uint codes_of(Part part, uint quad) {
#ifdef A_q4_0
  return aligned_word(part, 0, quad % RUN) >> quad / RUN * 4 & 0x0f0f0f0fu;
#else
  return aligned_word(part, quad / RUN, quad % RUN) ^ 0x80808080u;
#endif
}

#endif

// Four codes less the bias, as signed bytes.
int bytes_of(Part part, uint quad) {
  const uint codes = codes_of(part, quad);
  return int(BIAS == 0 ? codes : (codes + (128 - BIAS) * 0x01010101u) ^ 0x80808080u);
}

// The same as floats. Conversions are slow on many GPUs, so each code is placed in the fraction of a power of two,
// where it counts in ones.
vec4 floats_of(Part part, uint quad) {
  const uint codes = codes_of(part, quad);
  const vec4 powers = vec2(1 << 23, 1 << 15).xyxy;
  const uvec4 placed = (uvec2(codes, codes >> 16).xxyy & uvec2(0xff, 0xff00).xyxy) | floatBitsToUint(powers);
  precise const vec4 values = uintBitsToFloat(placed) - (powers + BIAS);
  return values;
}

#ifdef F16_ARITHMETIC
// Four elements, decoded in f16 in the same way.
f16vec4 halves_of(Part part, uint quad) {
  const uint codes = codes_of(part, quad);
  const f16vec2 factors = f16vec2(factors_of(part));
  f16vec2 pairs[2];
  [[unroll]] for (uint i = 0; i < 2; ++i) {
    precise const f16vec2 values = unpackFloat2x16((codes >> 8 * i & 0x00ff00ffu) | 0x64006400u) - f16(1024 + BIAS);
    pairs[i] = HAS_OFFSETS ? fma(values, factors.xx, -factors.yy) : values * factors.xx;
  }
  return f16vec4(pairs[0].x, pairs[1].x, pairs[0].y, pairs[1].y);
}

// Eight elements as f16, from an even quad on. PARTS must be 1 or 2.
uvec4 vector_of(Part part, uint quad) {
  const f16vec4 low = halves_of(part, quad);
  const f16vec4 high = halves_of(part, quad + 1);
  return uvec4(packFloat2x16(low.xy), packFloat2x16(low.zw), packFloat2x16(high.xy), packFloat2x16(high.zw));
}
#endif
