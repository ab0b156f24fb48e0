// 32 elements of b as signed bytes, for integer products.
struct ByteGroup {
  ivec4 low, high;
  vec2 factors;  // What a byte counts for, and the sum of the bytes.
};

// What a group of a and one of b add to a sum, given the dot product of their bytes. Needs blocks.glsl.
#define ADD_GROUPS(sum, dot, of_a, of_b) \
  fma((of_b).x, HAS_OFFSETS ? fma((of_a).x, dot, -(of_a).y*(of_b).y) : (of_a).x*(dot), sum)
