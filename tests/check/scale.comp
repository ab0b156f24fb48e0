#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable

layout(local_size_x = 16) in;
layout(constant_id = 0) const float FACTOR = 2;
layout(push_constant) uniform Pushed { float term; };
layout(binding = 0) readonly buffer Input { float values[]; };
layout(binding = 1) buffer Output { float results[]; };

void main() {
  const uint index = gl_GlobalInvocationID.x;
#ifdef KERNEL_racy
  results[index / 2] = values[index] * FACTOR + term;
#elif defined(KERNEL_far_race)
  // One workgroup overwrites the first one's results, and the loop leaves the reference no time to get to it.
  uint state = index;
  for (uint step = 0; step < 400; ++step) {
    state = state * 1664525 + step;
  }
  const uint place = gl_WorkGroupID.x == 41337 ? gl_LocalInvocationID.x : index;
  results[place] = values[index] + float(state % 1024) + term;
#elif defined(KERNEL_long_sum)
  // The terms nearly cancel, so the bound is many times the sum.
  float16_t total = 0.hf;
  for (uint step = 0; step < 4096; ++step) {
    total += float16_t(values[index] / 7 * (step % 2 == 0 ? 3 : -3));
  }
  results[index] = total + values[index];
#else
  results[index] = values[index] * FACTOR + term;
#endif
}
