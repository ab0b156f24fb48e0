#version 460
//! OPERATIONS: arithmetic ballot shuffle size
//! WITH: portable feature
// Each invocation reports which subgroup and lane it is, and five answers: see subgroup.cpp. The portable forms build
// subgroups of 16 in shared memory.
#if defined(WITH_feature) || defined(OPERATIONS_size)
#extension GL_KHR_shader_subgroup_basic : require
#define ID gl_SubgroupID
#define PLACE gl_SubgroupInvocationID
#define SIZE gl_SubgroupSize
#else
#define ID (LANE / SIZE)
#define PLACE (LANE % SIZE)
#define SIZE 16u
#endif
#ifdef WITH_feature
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#endif
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group; };

#if defined(WITH_portable) && !defined(OPERATIONS_size)
shared uint posted[LANES];

uint from_place(uint place) { return posted[ID * SIZE + place]; }
#endif

float small_float(uint value) { return float(value & 0xff); }

#if defined(OPERATIONS_size)
uint[5] answers(uint value) { return uint[](uint(subgroupElect()), gl_NumSubgroups, value, 0, 0); }

#elif defined(OPERATIONS_arithmetic) && defined(WITH_feature)
uint[5] answers(uint value) {
  return uint[](subgroupAdd(value), subgroupMin(int(value)), subgroupInclusiveAdd(value),
                uint(subgroupAdd(small_float(value))), uint(subgroupMax(small_float(value))));
}

#elif defined(OPERATIONS_arithmetic)
uint[5] answers(uint value) {
  uint sum = 0, sum_so_far = 0;
  int least = int(value);
  float float_sum = 0, float_most = 0;
  for (uint place = 0; place < SIZE; ++place) {
    const uint other = from_place(place);
    sum += other;
    least = min(least, int(other));
    sum_so_far += place <= PLACE ? other : 0;
    float_sum += small_float(other);
    float_most = max(float_most, small_float(other));
  }
  return uint[](sum, least, sum_so_far, uint(float_sum), uint(float_most));
}

#elif defined(OPERATIONS_ballot) && defined(WITH_feature)
uint[5] answers(uint value) {
  const uvec4 odd = subgroupBallot(value % 2 == 1);
  return uint[](odd.x + 3 * odd.y + 5 * odd.z + 7 * odd.w, subgroupBallotBitCount(odd),
                subgroupBallotExclusiveBitCount(odd), subgroupBroadcastFirst(value), subgroupBroadcast(value, 3));
}

#elif defined(OPERATIONS_ballot)
uint[5] answers(uint value) {
  uint odd = 0;
  for (uint place = 0; place < SIZE; ++place) {
    odd |= from_place(place) % 2 << place;
  }
  return uint[](odd, bitCount(odd), bitCount(odd & ((1u << PLACE) - 1)), from_place(0), from_place(3));
}

#elif defined(WITH_feature)
uint[5] answers(uint value) {
  return uint[](subgroupShuffle(value, value % SIZE), subgroupShuffle(value, SIZE - 1 - PLACE),
                subgroupShuffleXor(value, 1), subgroupShuffleXor(value, SIZE / 2),
                uint(subgroupShuffle(small_float(value), (PLACE + 1) % SIZE)));
}

#else
uint[5] answers(uint value) {
  return uint[](from_place(value % SIZE), from_place(SIZE - 1 - PLACE), from_place(PLACE ^ 1),
                from_place(PLACE ^ SIZE / 2), uint(small_float(from_place((PLACE + 1) % SIZE))));
}
#endif

void main() {
  const uint item = GROUP * LANES + LANE;
#if defined(WITH_portable) && !defined(OPERATIONS_size)
  posted[LANE] = source[item];
  barrier();
#endif
  const uint words[5] = answers(source[item]);
  const uint place_and_size = PLACE | SIZE << 16;
  uint sum = ID + place_and_size;
  target[8 * item] = ID;
  target[8 * item + 1] = place_and_size;
  [[unroll]] for (uint i = 0; i < 5; ++i) {
    target[8 * item + 2 + i] = words[i];
    sum += words[i];
  }
  target[8 * item + 7] = ~sum;
}
