#version 460
#include "common/cooperative.glsl"

#include "ceiling/multiplies.glsl"

layout(constant_id = 1) const uint M = 16;
layout(constant_id = 2) const uint N = 16;
layout(constant_id = 3) const uint K = 16;
layout(constant_id = 4) const uint MATRICES = 16;

#define Left coopmat<f16, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define Right coopmat<f16, gl_ScopeSubgroup, K, N, gl_MatrixUseB>

void main() {
  const Left a = Left(x);
  const Right b = Right(y);
  coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> sums[MATRICES];
  const uint each = sums[0].length();
  [[unroll]] for (uint i = 0; i < MATRICES; ++i) {
    [[unroll]] for (uint j = 0; j < each; ++j) { sums[i][j] = i * each + j; }
  }
  for (uint done = 0; done < depth * PASSES; done += K) {
    [[unroll]] for (uint i = 0; i < MATRICES; ++i) { sums[i] = coopMatMulAdd(a, b, sums[i]); }
  }
  float total = 0;
  [[unroll]] for (uint i = 0; i < MATRICES; ++i) {
    [[unroll]] for (uint j = 0; j < each; ++j) { total += sums[i][j]; }
  }
  store_gain(total, MATRICES * each);
}
