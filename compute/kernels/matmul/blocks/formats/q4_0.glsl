// Blocks start on any even byte, so loads overlap their neighbours, and after the last block the buffer's guard.
const uint BIAS = 8;
const uint CODE_MASK = 0x0f;
const bool HAS_OFFSETS = false;
const bool HAS_HALF_SCALES = false;
const uint SIBLING = 0;

const uint BLOCK_HALVES = 9;

Part fetch_part(uint row_start, uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = row_start + group;
  const uint first = fetched.group * (BLOCK_HALVES / 2) + fetched.group / 2;
  fetched.head.x = a_words[first];
  [[unroll]] for (uint i = 0; i <= RUN; ++i) { fetched.words[i] = a_words[first + part * RUN + i]; }
  return fetched;
}

vec2 factors_of(Part part) { return vec2(unpackHalf2x16(part.head.x >> part.group % 2 * 16).x, 0); }

Codes codes_of(Part part, uint quad) {
  const uint next = part.words[quad % RUN + 1];
  const uint word = part.group % 2 == 0 ? straddling_word(part.words[quad % RUN], next) : next;
  return Codes(word, quad / RUN * 4);
}
