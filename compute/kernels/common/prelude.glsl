// What every shader starts with. Dispatches have one axis and may be cut anywhere, so a shader's first push constant
// is `first_group`, and its workgroup is GROUP.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x_id = 0) in;

#define LANES gl_WorkGroupSize.x
#define LANE gl_LocalInvocationID.x
#define GROUP (first_group + gl_WorkGroupID.x)

#define f16 float16_t
#define f32 float

uint ceil_div(uint count, uint unit) { return (count + unit - 1) / unit; }

vec4 unpack_halves(uvec2 words) { return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)); }

uvec2 pack_halves(vec4 values) { return uvec2(packHalf2x16(values.xy), packHalf2x16(values.zw)); }
