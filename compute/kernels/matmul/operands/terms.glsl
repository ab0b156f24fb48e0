// An operand that is split has TERMS vectors for each eight elements, one after the other: see bf16_terms.glsl.
#include "common/bf16_terms.glsl"

layout(constant_id = 30) const uint TERMS = 1;  // With one, nothing is split.

#define STORE_TERMS(target, first, step, remainders, may_be_huge)                   \
  {                                                                                 \
    Remainders rest = remainders;                                                   \
    [[unroll]] for (uint term = 0; term < TERMS; ++term) {                          \
      target[(first) + term * (step)] = take_terms(rest, may_be_huge && term == 0); \
    }                                                                               \
  }
