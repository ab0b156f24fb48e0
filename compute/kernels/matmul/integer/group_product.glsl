// How a group of a and one of b add to a sum, once their bytes are multiplied. Needs blocks.glsl.

// `dots` are the dot products of the groups' halves. Without HAS_HALF_SCALES, the first is that of the whole groups.
float add_groups(float sum, vec2 dots, vec2 a_factors, vec2 b_factors) {
  float scaled = a_factors.x * dots.x;
  if (HAS_HALF_SCALES) {
    scaled = fma(a_factors.y, dots.y, scaled);
  } else if (HAS_OFFSETS) {
    scaled = fma(-a_factors.y, b_factors.y, scaled);
  }
  return fma(b_factors.x, scaled, sum);
}
