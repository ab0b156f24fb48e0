// What the decoders of Q4_K and Q5_K share: see k_groups.hpp. Their blocks are whole vectors.
const uint BIAS = 0;
const bool HAS_OFFSETS = true;
const bool HAS_HALF_SCALES = false;
const uint SIBLING = 1;

// Loads a part's runs of the two vectors from `first_vector` on, into its words from `first_word` on.
void fetch_runs(inout Part fetched, uint first_word, uint first_vector, uint part) {
  [[unroll]] for (uint side = 0; side < 2; ++side) {
    const uint vector = first_vector + side;
    uvec4 run;
    if (PARTS == 1) {
      run = a_vectors[vector];
    } else if (PARTS == 2) {
      run = a_pairs[2 * vector + part].xyxy;
    } else {
      run = uvec4(a_words[4 * vector + part]);
    }
    [[unroll]] for (uint i = 0; i < RUN; ++i) { fetched.words[first_word + side * RUN + i] = run[i]; }
  }
}

// Loads a part's head and its nibbles. Both of the last two count in vectors.
Part fetch_nibbles(uint group, uint part, uint block_start, uint nibbles_vector) {
  Part fetched = ZERO_PART;
  fetched.group = group;
  fetched.head = a_vectors[block_start];
  fetch_runs(fetched, 0, block_start + nibbles_vector + (group & 6), part);
  return fetched;
}

uint start_of_block(uint row_start, uint group, uint block_vectors) {
  return row_start / 8 * block_vectors + group / 8 * block_vectors;
}

// Joins the bits of four groups at once, which siblings then share.
vec2 factors_of(Part part) {
  const bool late = (part.group & 4) != 0;
  const uvec2 high_bits = part.head.yz >> (late ? 2 : 0) & (late ? 0x30 : 0x3f) * EACH_BYTE;
  const uvec2 low_nibbles = uvec2(part.head.w, part.head.w >> 4) & (late ? LOW_NIBBLES : 0);
  const uvec2 of_siblings = (high_bits | low_nibbles) >> (part.group & 2) * 8;
  return unpackHalf2x16(part.head.x) * vec2(of_siblings >> part.group % 2 * 8 & 0xffu);
}
