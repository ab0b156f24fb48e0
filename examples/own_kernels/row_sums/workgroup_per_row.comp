// Sums each row of a matrix in one workgroup, which suits a few long rows.
#version 460

const uint LANES = 64;
layout(local_size_x = LANES) in;

layout(push_constant) uniform Matrix {
  uint rows;
  uint row_length;
};
layout(binding = 0) readonly buffer Terms { float terms[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

shared float parts[LANES];

void main() {
  const uint lane = gl_LocalInvocationID.x;
  for (uint row = gl_WorkGroupID.x; row < rows; row += gl_NumWorkGroups.x) {
    float sum = 0;
    for (uint column = lane; column < row_length; column += LANES) {
      sum += terms[row * row_length + column];
    }
    parts[lane] = sum;
    for (uint width = LANES / 2; width > 0; width /= 2) {
      barrier();
      if (lane < width) {
        parts[lane] += parts[lane + width];
      }
    }
    if (lane == 0) {
      sums[row] = parts[0];
    }
    barrier();
  }
}
