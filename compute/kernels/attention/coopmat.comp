#version 460
// KHR cooperative matrices alone.
//! FORM: unrolled compact
#include "attention/subgroup_tiles.glsl"
