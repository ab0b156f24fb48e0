#version 460
//! SCOPE: Subgroup Workgroup
#include "cooperative.glsl"

#include "ceiling/multiplies.glsl"

layout(constant_id = 1) const uint M = 16;
layout(constant_id = 2) const uint N = 16;
layout(constant_id = 3) const uint K = 16;
layout(constant_id = 4) const uint MATRICES = 16;

#define Subgroup gl_ScopeSubgroup
#define Workgroup gl_ScopeWorkgroup
#define Left coopmat<f16, SCOPE, M, K, gl_MatrixUseA>
#define Right coopmat<f16, SCOPE, K, N, gl_MatrixUseB>
#define Sums coopmat<float, SCOPE, M, N, gl_MatrixUseAccumulator>

void main() {
  const Left a = Left(x);
  const Right b = Right(y);
  MULTIPLY(Sums, MATRICES, K, coopMatMulAdd(a, b, sums[i]), sums[i][0])
}
