// Sums each row of a matrix in one invocation, which suits many short rows.
#version 460

layout(local_size_x = 64) in;

layout(push_constant) uniform Matrix {
  uint rows;
  uint row_length;
};
layout(binding = 0) readonly buffer Terms { float terms[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

void main() {
  const uint row = gl_GlobalInvocationID.x;
  if (row >= rows) {
    return;
  }
  float sum = 0;
  for (uint column = 0; column < row_length; ++column) {
    sum += terms[row * row_length + column];
  }
  sums[row] = sum;
}
