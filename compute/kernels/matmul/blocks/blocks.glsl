// Reads an a that is in one of ggml's block formats. Whatever the format, a is a series of groups of 32 elements, and
// an element is scale * (code - BIAS) - offset.
//
// PARTS lanes share a group: 1, 2 or 4, defined by the shader. A part is a run of quads from the first half of the
// group and the same run from the second, as Q4_0 packs those into the same bytes.
//
// Each format has a decoder in formats/, which defines:
//   BIAS, HAS_OFFSETS
//   CODE_MASK        The bits of a code, once it is shifted down.
//   HAS_HALF_SCALES  Whether each half of a group has a scale of its own. There are then no offsets.
//   SIBLING          Groups g and g ^ SIBLING lie in the same bytes, so a Part of one is a Part of the other.
//   fetch_part(row_start, group, part)
//                    Only loads, so that nothing waits for memory. Both of the first two count in groups.
//   factors_of(Part) The scale and the offset, or the scales of the two halves.
//   codes_of(Part, quad)
layout(binding = 0) readonly buffer AWords { uint a_words[]; };
layout(binding = 0) readonly buffer APairs { uvec2 a_pairs[]; };
layout(binding = 0) readonly buffer AVectors { uvec4 a_vectors[]; };

const uint RUN = 4 / PARTS;
const uint QUADS = 2 * RUN;

// Which of the group's eight quads this is.
uint place_of(uint part, uint quad) { return quad / RUN * 4 + part * RUN + quad % RUN; }

// Compilers keep only the words that a decoder uses.
const uint MOST_WORDS = 20;

struct Part {
  uint group;  // Only its low bits matter.
  uvec4 head;
  uint words[MOST_WORDS];
};

// Decodes to zeros in every format.
const Part ZERO_PART = Part(0, uvec4(0), uint[](0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));

// Four codes, one in each byte of the word from bit `shift` on. Other bits may hold anything.
struct Codes {
  uint word;
  uint shift;
};

const uint EACH_BYTE = 0x01010101u;
const uint LOW_NIBBLES = 0x0f0f0f0fu;

// Zero, though no compiler can tell. It keeps a constant from being folded where that would cost instructions: masking
// a code and setting an exponent is one on some GPUs, but only if no more than one of the two is a literal.
#define HIDDEN_ZERO (k >> 31)

// The word that starts in the middle of the first.
uint straddling_word(uint first, uint second) { return first >> 16 | second << 16; }

#if defined(A_q4_0)
#include "matmul/blocks/formats/q4_0.glsl"
#elif defined(A_q8_0)
#include "matmul/blocks/formats/q8_0.glsl"
#elif defined(A_q4_K)
#include "matmul/blocks/formats/q4_K.glsl"
#elif defined(A_q5_K)
#include "matmul/blocks/formats/q5_K.glsl"
#elif defined(A_q6_K)
#include "matmul/blocks/formats/q6_K.glsl"
#elif defined(A_mxfp4)
#include "matmul/blocks/formats/mxfp4.glsl"
#endif

// The scale and the offset of a quad, given its part's factors.
vec2 quad_factors(vec2 factors, uint quad) { return HAS_HALF_SCALES ? vec2(factors[quad / RUN], 0) : factors; }

uint unsigned_bytes_of(Part part, uint quad) {
  const Codes codes = codes_of(part, quad);
  return codes.word >> codes.shift & CODE_MASK * EACH_BYTE;
}

// Four codes less the bias, as signed bytes.
int bytes_of(Part part, uint quad) {
  const uint codes = unsigned_bytes_of(part, quad);
  return int(BIAS == 0 ? codes : (codes + (128 - BIAS) * EACH_BYTE) ^ 128 * EACH_BYTE);
}

// The same as floats. Conversions are slow on many GPUs, so each code is placed in the fraction of a power of two,
// where it counts in ones.
vec4 floats_of(Part part, uint quad) {
  const Codes codes = codes_of(part, quad);
  const uvec2 shifts = codes.shift + uvec2(0, 8);
  const uvec2 powers = (127 + 23 - shifts) << 23 | HIDDEN_ZERO;
  const uvec4 placed = (uvec2(codes.word, codes.word >> 16).xxyy & (uvec2(CODE_MASK) << shifts).xyxy) | powers.xyxy;
  precise const vec4 values = uintBitsToFloat(placed) - (uintBitsToFloat(powers) + BIAS).xyxy;
  return values;
}

// What the codes stand for.
vec4 values_of(Part part, uint quad) {
  const vec2 factors = quad_factors(factors_of(part), quad);
  return HAS_OFFSETS ? floats_of(part, quad) * factors.x - factors.y : floats_of(part, quad) * factors.x;
}

#ifdef F16_ARITHMETIC
// Elements `first` and `first` + 2 of a quad, decoded in f16 in the same way.
f16vec2 pair_of(Part part, uint quad, uint first) {
  const uint BOTH = 0x00010001u;
  const Codes codes = codes_of(part, quad);
  const uint powers = ((15 + 10 - codes.shift) << 10) * BOTH | HIDDEN_ZERO;
  const uint placed = (codes.word >> 8 * first & CODE_MASK * BOTH << codes.shift) | powers;
  precise const f16vec2 values = unpackFloat2x16(placed) - unpackFloat2x16(powers + (BIAS * BOTH << codes.shift));
  const f16vec2 factors = f16vec2(quad_factors(factors_of(part), quad));
  return HAS_OFFSETS ? fma(values, factors.xx, -factors.yy) : values * factors.xx;
}

uvec2 packed_quad(Part part, uint quad) {
  const f16vec2 even = pair_of(part, quad, 0);
  const f16vec2 odd = pair_of(part, quad, 1);
  return uvec2(packFloat2x16(f16vec2(even.x, odd.x)), packFloat2x16(f16vec2(even.y, odd.y)));
}

// Eight elements as f16, from an even quad on. PARTS must be 1 or 2.
uvec4 vector_of(Part part, uint quad) { return uvec4(packed_quad(part, quad), packed_quad(part, quad + 1)); }
#endif
