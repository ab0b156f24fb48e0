#version 460
// Sorts the pairs of a token and an expert into batches of `batch_rows` rows that each have one expert. It is one
// workgroup. Batches and rows that are left over hold NONE.
#include "common/prelude.glsl"

layout(constant_id = 1) const uint EXPERTS = 1;

layout(push_constant) uniform Arguments {
  uint first_group;
  uint pairs;
  uint batches;
  uint batch_rows;
};

layout(binding = 0) readonly buffer Choices { uint expert_of_pair[]; };
layout(binding = 1) coherent writeonly buffer Batches { uint expert_of_batch[]; };
layout(binding = 2) coherent writeonly buffer Order { uint pair_of_row[]; };

const uint NONE = ~0u;

shared uint counts[EXPERTS];
shared uint next_row[EXPERTS];

void clear() {
  for (uint expert = LANE; expert < EXPERTS; expert += LANES) {
    counts[expert] = 0;
  }
  for (uint batch = LANE; batch < batches; batch += LANES) {
    expert_of_batch[batch] = NONE;
  }
  for (uint row = LANE; row < batches * batch_rows; row += LANES) {
    pair_of_row[row] = NONE;
  }
}

void main() {
  clear();
  memoryBarrierBuffer();
  barrier();
  for (uint pair = LANE; pair < pairs; pair += LANES) {
    atomicAdd(counts[min(expert_of_pair[pair], EXPERTS - 1)], 1);
  }
  barrier();
  // From here on the counts are of batches.
  for (uint expert = LANE; expert < EXPERTS; expert += LANES) {
    counts[expert] = ceil_div(counts[expert], batch_rows);
  }
  barrier();
  for (uint expert = LANE; expert < EXPERTS; expert += LANES) {
    uint first_batch = 0;
    for (uint earlier = 0; earlier < expert; ++earlier) {
      first_batch += counts[earlier];
    }
    next_row[expert] = first_batch * batch_rows;
  }
  barrier();
  for (uint pair = LANE; pair < pairs; pair += LANES) {
    const uint expert = min(expert_of_pair[pair], EXPERTS - 1);
    const uint row = atomicAdd(next_row[expert], 1);
    pair_of_row[row] = pair;
    if (row % batch_rows == 0) {
      expert_of_batch[row / batch_rows] = expert;
    }
  }
}
