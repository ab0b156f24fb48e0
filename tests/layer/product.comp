#version 450
// One tile of a matrix product, in a single subgroup.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#ifdef KERNEL_coopmat
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#endif

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint M = 8;
layout(constant_id = 2) const uint N = 8;
layout(constant_id = 3) const uint K = 8;

layout(binding = 0) buffer Tiles {
  float16_t a[1024];
  float16_t b[1024];
  float product[1024];
};

void main() {
#ifdef KERNEL_coopmat
  coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA> left;
  coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB> right;
  coopMatLoad(left, a, 0, K, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(right, b, 0, N, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(coopMatMulAdd(left, right, coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>(0.0)),
               product, 0, N, gl_CooperativeMatrixLayoutRowMajor);
#else
  for (uint at = gl_LocalInvocationIndex; at < M * N; at += gl_WorkGroupSize.x) {
    float sum = 0.0;
    for (uint k = 0; k < K; ++k) {
      sum += float(a[at / N * K + k]) * float(b[k * N + at % N]);
    }
    product[at] = sum;
  }
#endif
}
