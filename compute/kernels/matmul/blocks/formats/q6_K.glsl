// Every other block starts in the middle of a word, so a run of quads takes one word more. A part's head has two
// words of scales, the word with their unit, and whether its block is one of those.
const uint BIAS = 32;
const uint CODE_MASK = 0x3f;
const bool HAS_OFFSETS = false;
const bool HAS_HALF_SCALES = true;
const uint SIBLING = 2;

// In units of two bytes.
const uint BLOCK_HALVES = 105;
const uint HIGH_BITS_START = 64;
const uint SCALES_START = 96;
const uint UNIT_START = 104;

// A part's words are four runs: the nibbles of both halves of its group, then their high bits.
const uint RUN_WORDS = 5;

Part fetch_part(uint row_start, uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = group;
  const uint start = (row_start / 8 + group / 8) * BLOCK_HALVES;
  fetched.head.w = start % 2;
  const uint half_of_block = group / 4 % 2;
  const uint nibbles = start / 2 + 16 * half_of_block + group % 2 * 8 + part * RUN;
  const uint high_bits = (start + HIGH_BITS_START) / 2 + 8 * half_of_block + part * RUN;
  [[unroll]] for (uint side = 0; side < 2; ++side) {
    [[unroll]] for (uint i = 0; i <= RUN; ++i) {
      fetched.words[side * RUN_WORDS + i] = a_words[nibbles + 4 * side + i];
      fetched.words[(2 + side) * RUN_WORDS + i] = a_words[high_bits + 4 * side + i];
    }
  }
  const uint scales = (start + SCALES_START + (group % 8 & ~SIBLING)) / 2;
  fetched.head.x = a_words[scales];
  fetched.head.y = a_words[scales + 1];
  fetched.head.z = a_words[(start + UNIT_START) / 2];
  return fetched;
}

vec2 factors_of(Part part) {
  const uint word = (part.group & SIBLING) == 0 ? part.head.x : part.head.y;
  const int scales = int(word >> (part.head.w + part.group) % 2 * 16);
  const float unit = unpackHalf2x16(part.head.z >> part.head.w * 16).x;
  return unit * vec2(bitfieldExtract(scales, 0, 8), bitfieldExtract(scales, 8, 8));
}

uint aligned_word(Part part, uint run, uint i) {
  const uint first = part.words[run * RUN_WORDS + i];
  return part.head.w == 0 ? first : straddling_word(first, part.words[run * RUN_WORDS + i + 1]);
}

Codes codes_of(Part part, uint quad) {
  // Siblings share this shift.
  const uint both_high_bits = aligned_word(part, 2 + quad / RUN, quad % RUN) >> part.group % 2 * 2;
  const uint nibbles = aligned_word(part, quad / RUN, quad % RUN);
  const uint shift = (part.group & SIBLING) * 2;
  const uint joined = (nibbles >> shift & LOW_NIBBLES) | (both_high_bits << (4 - shift) & ~LOW_NIBBLES);
  return Codes(joined, 0);
}
