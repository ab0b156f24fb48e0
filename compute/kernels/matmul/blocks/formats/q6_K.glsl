// Blocks start on any even byte, so loads overlap their neighbours. A part's head has two words of scales, the word
// with their unit, and where its block starts.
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

// Loading two words at a time costs a choice for each word, which pays only for a whole group. In registers.comp the
// longer code would also keep NVIDIA's compiler from unrolling.
#ifdef MATH_int
const bool IN_PAIRS = true;
#else
const bool IN_PAIRS = false;
#endif
// A part's words are its nibbles, and from here on its high bits.
const uint HIGH_BITS_WORD = 10;

// Loads the part's share of the 32 bytes from `start` on, which counts in units of two bytes.
void fetch_bytes(inout Part fetched, uint first_word, uint start, uint part) {
  [[unroll]] for (uint i = 0; i <= RUN; ++i) {
    if (IN_PAIRS) {
      const uvec2 pair = a_pairs[start / 4 + i];
      fetched.words[first_word + 2 * i] = pair.x;
      fetched.words[first_word + 2 * i + 1] = pair.y;
    } else {
      fetched.words[first_word + i] = a_words[start / 2 + part * RUN + i];
      fetched.words[first_word + 5 + i] = a_words[start / 2 + 4 + part * RUN + i];
    }
  }
}

Part fetch_part(uint row_start, uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = group;
  const uint start = (row_start / 8 + group / 8) * BLOCK_HALVES;
  const uint half_of_block = group / 4 % 2;
  fetch_bytes(fetched, 0, start + 32 * half_of_block + group % 2 * 16, part);
  fetch_bytes(fetched, HIGH_BITS_WORD, start + HIGH_BITS_START + 16 * half_of_block, part);
  fetched.head.w = start;
  const uint scales = (start + SCALES_START + (group % 8 & ~SIBLING)) / 2;
  fetched.head.x = a_words[scales];
  fetched.head.y = a_words[scales + 1];
  fetched.head.z = a_words[(start + UNIT_START) / 2];
  return fetched;
}

vec2 factors_of(Part part) {
  const uint word = (part.group & SIBLING) == 0 ? part.head.x : part.head.y;
  const int scales = int(word >> (part.head.w + part.group) % 2 * 16);
  const float unit = unpackHalf2x16(part.head.z >> part.head.w % 2 * 16).x;
  return unit * vec2(bitfieldExtract(scales, 0, 8), bitfieldExtract(scales, 8, 8));
}

// Counting from the word in which a run starts.
uint word_of(Part part, uint first_word, uint side, uint i) {
  if (IN_PAIRS) {
    const uint at = first_word + 4 * side + i;
    return part.head.w % 4 < 2 ? part.words[at] : part.words[at + 1];
  }
  return part.words[first_word + 5 * side + i];
}

uint aligned_word(Part part, uint first_word, uint quad) {
  const uint first = word_of(part, first_word, quad / RUN, quad % RUN);
  const uint second = word_of(part, first_word, quad / RUN, quad % RUN + 1);
  return part.head.w % 2 == 0 ? first : straddling_word(first, second);
}

Codes codes_of(Part part, uint quad) {
  // Siblings share this shift.
  const uint both_high_bits = aligned_word(part, HIGH_BITS_WORD, quad) >> part.group % 2 * 2;
  const uint nibbles = aligned_word(part, 0, quad);
  const uint shift = (part.group & SIBLING) * 2;
  const uint joined = (nibbles >> shift & LOW_NIBBLES) | (both_high_bits << (4 - shift) & ~LOW_NIBBLES);
  return Codes(joined, 0);
}
