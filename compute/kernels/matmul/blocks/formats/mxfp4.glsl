// Blocks start on any byte, so loads overlap their neighbours, and after the last block the buffer's guard.
const uint BIAS = 16;
const uint CODE_MASK = 0xff;
const bool HAS_OFFSETS = false;
const bool HAS_HALF_SCALES = false;
const uint SIBLING = 0;

const uint BLOCK_BYTES = 17;
const uint EACH_NIBBLE = 0x11111111u;

Part fetch_part(uint row_start, uint group, uint part) {
  Part fetched = ZERO_PART;
  fetched.group = row_start + group;
  const uint first = fetched.group * (BLOCK_BYTES / 4) + fetched.group / 4;
  fetched.head.x = a_words[first];
  [[unroll]] for (uint i = 0; i <= RUN; ++i) { fetched.words[i] = a_words[first + part * RUN + i]; }
  return fetched;
}

// The two smallest scales are denormal, and become zero.
vec2 factors_of(Part part) {
  const uint exponent = part.head.x >> part.group % 4 * 8 & 0xffu;
  return vec2(uintBitsToFloat((max(exponent, 1) - 1) << 23), 0);
}

// For each nibble, the low three bits 0 to 7 stand for 0, 1, 2, 3, 4, 6, 8 and 12.
uint magnitudes_of(uint nibbles) {
  const uint past_four = nibbles & (nibbles >> 2 & EACH_NIBBLE) * 3;
  const uint two_if_seven = past_four & past_four << 1;
  return (nibbles & (7 * EACH_NIBBLE | HIDDEN_ZERO)) + past_four + two_if_seven;
}

// This decoder is bound by its shifts and masks. Multiplications run beside those, so it multiplies where it can.
Codes codes_of(Part part, uint quad) {
  const uint skipped_bits = part.group % 4 * 8;
  const uint shift_up = (1u << (24 - skipped_bits)) + HIDDEN_ZERO;
  const uint nibbles = (part.words[quad % RUN] >> 8 >> skipped_bits) + part.words[quad % RUN + 1] * shift_up;
  const uint shift = quad / RUN * 4;
  // For x under 16, x ^ 16 is 16 + x, and (x ^ 15) + 1 is 16 - x.
  const uint negative = nibbles >> (shift + 3) & EACH_BYTE;
  const uint magnitudes = magnitudes_of(nibbles) >> shift & LOW_NIBBLES;
  return Codes((magnitudes ^ (BIAS * EACH_BYTE + negative * (HIDDEN_ZERO - 1))) + negative, 0);
}
