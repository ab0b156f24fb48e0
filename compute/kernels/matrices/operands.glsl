// The words of two square matrices, a and then b, each row by row. An element is a whole number from -2 to 2.
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group; };

const uint SIDE = 32;
const uint ELEMENTS = SIDE * SIDE;

int element_at(uint index) { return int(source[index] % 5) - 2; }
