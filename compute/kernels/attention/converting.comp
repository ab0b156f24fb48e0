#version 460
// With NV's conversions, which turn weights into an operand without a trip through shared memory.
#extension GL_NV_cooperative_matrix2 : require
#define CONVERTS
#include "attention/subgroup_tiles.glsl"
