#version 460
// The product of coopmat.comp, without matrices.
#include "matrices/operands.glsl"

void main() {
  for (uint i = LANE; i < ELEMENTS; i += LANES) {
    int sum = 0;
    for (uint term = 0; term < SIDE; ++term) {
      sum += element_at(i / SIDE * SIDE + term) * element_at(ELEMENTS + i % SIDE * SIDE + term);
    }
    target[i] = sum;
  }
}
