// Lets a lane take two groups that lie in the same bytes, for the loads of one. The shader defines PAIRED.
const uint SIBLINGS = PAIRED && SIBLING != 0 ? 2 : 1;

// The first group of the i-th set of siblings.
uint first_sibling(uint i) {
  const uint low_bits = i & (SIBLING - 1);
  return SIBLINGS == 1 ? i : (i - low_bits) * 2 + low_bits;
}

// Spells out the bit that tells siblings apart, so that the compiler knows it.
uint sibling_of(uint group, uint which) { return SIBLINGS == 1 ? group : (group & ~SIBLING) | which * SIBLING; }

Part sibling_of(Part part, uint which) {
  part.group = sibling_of(part.group, which);
  return part;
}
