#version 450

layout(local_size_x = 16) in;
layout(constant_id = 0) const float FACTOR = 2;
layout(push_constant) uniform Pushed { float term; };
layout(binding = 0) readonly buffer Input { float values[]; };
layout(binding = 1) buffer Output { float results[]; };

void main() {
  const uint index = gl_GlobalInvocationID.x;
#ifdef KERNEL_racy
  results[index / 2] = values[index] * FACTOR + term;
#else
  results[index] = values[index] * FACTOR + term;
#endif
}
