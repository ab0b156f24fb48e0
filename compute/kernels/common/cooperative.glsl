// The extensions of a shader that uses KHR cooperative matrices.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

// The type of the matrices that are multiplied.
#if defined(A_bf16) || defined(SUM_split)
#extension GL_EXT_bfloat16 : require
#define OPERAND bfloat16_t
#elif defined(A_s8)
#define OPERAND int8_t
#else
#define OPERAND float16_t
#endif
