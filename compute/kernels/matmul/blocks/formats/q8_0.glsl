// Blocks start on any even byte, so loads overlap their neighbours, and after the last block the buffer's guard.
const uint BIAS = 128;
const uint CODE_MASK = 0xff;
const bool HAS_OFFSETS = false;
const bool HAS_HALF_SCALES = false;
const uint SIBLING = 0;

const uint BLOCK_HALVES = 17;

// Loading two words at a time costs a choice for each word, which pays only for a whole block.
const bool IN_PAIRS = PARTS == 1;

Part fetch_part(uint row_start, uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = row_start + group;
  if (IN_PAIRS) {
    [[unroll]] for (uint i = 0; i <= BLOCK_HALVES / 4; ++i) {
      const uvec2 pair = a_pairs[fetched.group * BLOCK_HALVES / 4 + i];
      fetched.words[2 * i] = pair.x;
      fetched.words[2 * i + 1] = pair.y;
    }
    return fetched;
  }
  const uint first = fetched.group * BLOCK_HALVES / 2;
  fetched.head.x = a_words[first];
  [[unroll]] for (uint side = 0; side < 2; ++side) {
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
  const uint first_word = IN_PAIRS ? word_of(part, 0, 0) : part.head.x;
  return vec2(unpackHalf2x16(first_word >> part.group % 2 * 16).x, 0);
}

Codes codes_of(Part part, uint quad) {
  const uint next = word_of(part, quad / RUN, quad % RUN + 1);
  const uint bytes = part.group % 2 == 0 ? straddling_word(word_of(part, quad / RUN, quad % RUN), next) : next;
  return Codes(bytes ^ BIAS * EACH_BYTE, 0);
}
